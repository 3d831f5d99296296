package manifest

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func configMaps(t *testing.T, data ...string) []Object {
	t.Helper()
	var text strings.Builder
	for i, fields := range data {
		fmt.Fprintf(&text, "---\n# Source: t%d.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {%s}}\n", i, fields)
	}
	objects, err := Parse(text.String(), "ns", func(schema.GroupVersionKind) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestSameBeyondChance(t *testing.T) {
	for name, c := range map[string]struct {
		stored, first, second string
		want                  bool
	}{
		"white space":                   {"a:   b ", "a: b", "a: b", true},
		"a change":                      {"a: b", "a: c", "a: c", false},
		"a random value":                {"a: b, salt: r1", "a: b, salt: r2", "a: b, salt: r3", true},
		"a change beside it":            {"a: b, salt: r1", "a: c, salt: r2", "a: c, salt: r3", false},
		"a new random value":            {"a: b, old: r1", "a: b, salt: r2", "a: b, salt: r3", false},
		"a random line":                 {`f: "a\nr1"`, `f: "a\nr2"`, `f: "a\nr3"`, true},
		"a change on another line":      {`f: "a\nr1"`, `f: "b\nr2"`, `f: "b\nr3"`, false},
		"a change in a list beside one": {"l: [a, r1]", "l: [b, r2]", "l: [b, r3]", false},
	} {
		if got := SameBeyondChance(configMaps(t, c.stored), configMaps(t, c.first), configMaps(t, c.second)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestDistinct(t *testing.T) {
	if objects, err := Distinct(configMaps(t, "a: b", "a:  b")); len(objects) != 1 || err != nil {
		t.Errorf("one object rendered twice alike gives %d, and the error %v", len(objects), err)
	}
	const want = "ConfigMap a is rendered twice, differently: by t0.yaml and by t1.yaml"
	if _, err := Distinct(configMaps(t, "a: b", "a: c")); fmt.Sprint(err) != want {
		t.Errorf("the error is %v, want %s", err, want)
	}
}
