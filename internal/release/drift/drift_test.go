package drift

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
	"example.com/webapp-operator/internal/cluster/mirror"
)

func table(t *testing.T, text string) map[string]any {
	t.Helper()
	var decoded map[string]any
	if err := yaml.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestInspectLeavesWhatIsIgnored(t *testing.T) {
	obj := manifest.Object{
		Ref:  manifest.Ref{APIVersion: "example.com/v1", Kind: "Thing", Name: "app-webhook"},
		JSON: []byte(`{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"app-webhook"},"spec":{"a/b":1,"list":[{"c":1}]}}`),
	}
	edited, err := manifest.Owner{}.Desired(obj, nil)
	if err != nil {
		t.Fatal(err)
	}
	edited.Object["spec"] = table(t, "{a/b: 2, list: [{c: 2}]}")
	live, err := mirror.Trim(&unstructured.Unstructured{Object: edited.Object}, mirror.Whole)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		rule watches.DriftIgnore
		want string
	}{
		"another kind":        {watches.DriftIgnore{Match: watches.Match{Kind: "Other"}}, "spec.a/b spec.list"},
		"another name":        {watches.DriftIgnore{Match: watches.Match{Kind: "Thing", Name: "app"}}, "spec.a/b spec.list"},
		"the name":            {watches.DriftIgnore{Match: watches.Match{Kind: "Thing", Name: "app-webhook"}}, ""},
		"a pattern":           {watches.DriftIgnore{Match: watches.Match{Kind: "Thing", Name: "*-webhook"}, Paths: []string{"/spec/a~1b"}}, "spec.list"},
		"a field in a list":   {watches.DriftIgnore{Match: watches.Match{Kind: "Thing"}, Paths: []string{"/spec/list/0/c"}}, "spec.a/b"},
		"a field that is not": {watches.DriftIgnore{Match: watches.Match{Kind: "Thing"}, Paths: []string{"/spec/list/7/c"}}, "spec.a/b spec.list"},
	} {
		found, err := Release{Ignore: []watches.DriftIgnore{c.rule}}.Inspect(obj, live, nil)
		if got := strings.Join(merge.Fields(found.Drift), " "); err != nil || got != c.want {
			t.Errorf("%s: the drift is %q, want %q; the error is %v", name, got, c.want, err)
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
		if concede(desired, live, pointer); len(desired) != 2 || fmt.Sprint(live) != before {
			t.Errorf("conceding %q dropped a field or changed the live object", pointer)
		}
	})
}
