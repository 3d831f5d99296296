package manifest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/mirror"
)

func scope(gvk schema.GroupVersionKind) bool { return gvk.Kind == "Global" }

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"---\n# only a comment\n---\n":                                                                  "",
		"{apiVersion: v1, kind: A, metadata: {name: a}, spec: text}":                                    "home/A a",
		"{apiVersion: v1, kind: A, metadata: {name: a, namespace: away}}":                               "away/A a",
		"{apiVersion: v1, kind: Global, metadata: {name: a, namespace: away}}":                          "/Global a",
		"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: A, metadata: {name: a}}, null]}":   "home/A a",
		"{apiVersion: v1, kind: Job, metadata: {generateName: a, annotations: {helm.sh/hook: test}}}":   "home/Job ",
		"apiVersion: v1\nkind: A\nmetadata: {name: a}\ndata:\n  text: |\n    ---\n    kind: Injected\n": "home/A a",
		"# Source: app/a.yaml\n{apiVersion: v1, kind: A}":                                               "app/a.yaml: a A has no name",
		"# Source: app/a.yaml\n{metadata: {name: a}}":                                                   "app/a.yaml: an object has no apiVersion or no kind",
	} {
		objects, err := Parse(text, "home", scope)
		var got []string
		for _, obj := range objects {
			got = append(got, obj.Namespace+"/"+obj.String())
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\ngives %q, want %q", text, got, want)
		}
	}
}

var owner = Owner{
	GVK:            schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "App"},
	NamespacedName: types.NamespacedName{Namespace: "home", Name: "app"},
	Release:        types.NamespacedName{Namespace: "home", Name: "app"},
	UID:            "ours", Chart: "chart",
}

func TestDesiredLinksAnObjectToItsOwner(t *testing.T) {
	reference := func(kind, name, uid string) metav1.OwnerReference {
		return metav1.OwnerReference{APIVersion: "example.com/v1", Kind: kind, Name: name, UID: types.UID(uid)}
	}
	keep := map[string]string{"helm.sh/resource-policy": "keep"}
	for _, c := range []struct {
		name, object string
		live         *metav1.ObjectMeta
		orphan       bool
		want         string
	}{
		{name: "plain", object: "kind: A, metadata: {name: a}", want: "[ours] "},
		{name: "cluster-scoped", object: "kind: Global, metadata: {name: a}", want: "[] home/app"},
		{name: "elsewhere", object: "kind: A, metadata: {name: a, namespace: away}", want: "[] home/app"},
		{name: "kept", object: "kind: A, metadata: {name: a, annotations: {helm.sh/resource-policy: keep}}", want: "[] home/app"},
		{name: "orphaned", object: "kind: A, metadata: {name: a}", orphan: true, want: "[] home/app"},
		{
			name: "kept by hand", object: "kind: A, metadata: {name: a}", want: "[] home/app",
			live: &metav1.ObjectMeta{Annotations: keep, OwnerReferences: []metav1.OwnerReference{reference("App", "app", "ours")}},
		},
		{
			name: "of a predecessor and of someone else", object: "kind: A, metadata: {name: a}", want: "[other ours] ",
			live: &metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{reference("App", "app", "old"), reference("Backup", "app", "other")}},
		},
	} {
		objects, err := Parse("{apiVersion: v1, "+c.object+"}", "home", scope)
		if err != nil {
			t.Fatal(err)
		}
		owner := owner
		owner.Orphan = c.orphan
		var live *mirror.Object
		if c.live != nil {
			live = &mirror.Object{ObjectMeta: *c.live}
		}
		desired, err := owner.Desired(objects[0], live)
		if err != nil {
			t.Fatal(err)
		}
		var uids []types.UID
		for _, ref := range desired.GetOwnerReferences() {
			uids = append(uids, ref.UID)
		}
		if got := fmt.Sprint(uids, " ", desired.GetAnnotations()[annotation.PrimaryResource]); got != c.want || !owner.Owns(desired) || !owner.Marks(desired) {
			t.Errorf("%s: the links are %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"{apiVersion: v1, kind: Secret, metadata: {name: a, labels: null}, stringData: {a: 1, b: c}, data: x}",
		"{kind: List, items: 3}", "[1]", "a: &a [*a]", "{apiVersion: a/b/c, kind: A, metadata: {name: a, ownerReferences: 1}}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, _ := Parse(text, "home", scope)
		for _, obj := range objects {
			if desired, err := owner.Desired(obj, nil); err == nil && desired.GetName() != obj.Name {
				t.Errorf("%s became %s", obj, desired.GetName())
			}
		}
	})
}

func TestEarlierObjectsChangeNoResult(t *testing.T) {
	const (
		plain  = "---\n{apiVersion: v1, kind: A, metadata: {name: a}, spec: {replicas: 1}}\n"
		list   = "---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: B, metadata: {name: b}}, {apiVersion: v1, kind: B, metadata: {name: c}}]}\n"
		global = "---\n{apiVersion: v1, kind: Global, metadata: {name: a}}\n"
	)
	parse := func(text, namespace string, scope Scope, earlier ...Object) []Object {
		objects, err := Parse(text, namespace, scope, earlier...)
		if err != nil {
			t.Fatal(err)
		}
		return objects
	}
	want, other := parse(plain+list+global, "home", scope), parse(strings.Replace(plain, "1}", "2}", 1), "home", scope)
	scaled, err := WithScale(want, other)
	if err != nil {
		t.Fatal(err)
	}
	for name, earlier := range map[string][]Object{
		"the same": want, "another text": other, "at another scale": scaled,
		"of another namespace and scope": parse(plain+list+global, "away", func(schema.GroupVersionKind) bool { return false }),
	} {
		if got := parse(plain+list+global, "home", scope, earlier...); !reflect.DeepEqual(got, want) {
			t.Errorf("with earlier objects %s it gives %v, want %v", name, got, want)
		}
	}
}
