package lookup

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/cluster/manifest"
)

func TestCountsAsInput(t *testing.T) {
	name := types.NamespacedName{Namespace: "shop", Name: "app"}
	owner := manifest.Owner{GVK: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}, NamespacedName: name, Release: name, UID: "ours"}
	for _, c := range []struct {
		name, metadata  string
		byName, inAList bool
	}{
		{"an unrelated object", "", true, true},
		{"a child of another release", "annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: shop}", true, true},
		{"a child", "annotations: {meta.helm.sh/release-name: app, meta.helm.sh/release-namespace: shop}", false, false},
		{"an object that only points at the resource", "ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: app, uid: ours}]", true, false},
		{"a release record", "labels: {owner: helm}", false, false},
		{"the resource itself", "uid: ours", false, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var obj unstructured.Unstructured
			if err := yaml.Unmarshal([]byte("{apiVersion: v1, kind: Secret, metadata: {name: found, namespace: shop, "+c.metadata+"}}"), &obj); err != nil {
				t.Fatal(err)
			}
			byName, inAList := Target{Name: "found"}.countsAsInput(&obj, owner), Target{}.countsAsInput(&obj, owner)
			if byName != c.byName || inAList != c.inAList {
				t.Errorf("it counts by name: %v, in a list: %v; want %v, %v", byName, inAList, c.byName, c.inAList)
			}
		})
	}
}
