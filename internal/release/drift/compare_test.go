package drift

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

func table(t *testing.T, text string) map[string]any {
	t.Helper()
	var decoded map[string]any
	if err := yaml.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ name, desired, live, ignore, want string }{
		{name: "added fields", desired: "{a: {b: 1}}", live: "{a: {b: 1, c: 2}, d: 3}"},
		{name: "changed and removed", desired: "{a: {b: 1, c: x}}", live: "{a: {b: 2}}", want: "a.b a.c"},
		{name: "zeros that are not stored", desired: "{a: false, b: '', c: 0, d: [], e: {}, f: null}", live: "{f: set}"},
		{name: "a zero that was changed", desired: "{hostNetwork: false}", live: "{hostNetwork: true}", want: "hostNetwork"},
		{name: "blanks for the cluster", desired: "{imagePullPolicy: '', ports: [{nodePort: 0}]}", live: "{imagePullPolicy: Always, ports: [{nodePort: 30000}]}"},
		{name: "defaults in a list", desired: "{ports: [{port: 80}]}", live: "{ports: [{port: 80, protocol: TCP}]}"},
		{name: "within a list", desired: "{args: [a, b]}", live: "{args: [a, c]}", want: "args[1]"},
		{name: "a longer list", desired: "{args: [a]}", live: "{args: [a, b]}", want: "args"},
		{name: "quantities", desired: "{limits: {cpu: 1000m, memory: 1024Mi, gpu: 0.5}}", live: "{limits: {cpu: '1', memory: 1Gi, gpu: 500m}}"},
		{name: "text that looks like one", desired: "{data: {a: 1000m}}", live: "{data: {a: '1'}}", want: "data.a"},
		{name: "another shape", desired: "{a: x, b: {c: 1}}", live: "{a: {c: 1}, b: x}", want: "a b.c"},
		{name: "ignored", desired: "{a: {b/c: 1, d: 1}}", live: "{a: {b/c: 2, d: 2}}", ignore: "/a/b~1c", want: "a.d"},
		{name: "ignored in a list", desired: "{a: [{b: 1}]}", live: "{a: [{}]}", ignore: "/a/0/b"},
		{name: "ignored where there is nothing", desired: "{a: [1]}", live: "{a: [2]}", ignore: "/a/7/b", want: "a[0]"},
	} {
		desired, live := table(t, c.desired), table(t, c.live)
		dropBlanks(desired)
		if c.ignore != "" {
			concede(desired, live, c.ignore)
		}
		if got := strings.Join(compare(desired, live).Fields(), " "); got != c.want {
			t.Errorf("%s: the differences are %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzConcede(f *testing.F) {
	for _, seed := range []string{"/a/0/b", "/a/-1", "//", "/~1/~0", "/a/99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pointer string) {
		desired, live := table(t, "{a: [{b: 1}, 2], c: x}"), table(t, "{a: [{b: 2}, 2], c: z}")
		before := fmt.Sprint(live)
		concede(desired, live, pointer)
		if len(compare(desired, live)) > 2 || fmt.Sprint(live) != before {
			t.Errorf("conceding %q made a difference or changed the live object", pointer)
		}
	})
}
