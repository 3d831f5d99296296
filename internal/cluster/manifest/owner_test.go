package manifest

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestMayTake(t *testing.T) {
	name := types.NamespacedName{Namespace: "team", Name: "shop"}
	owner := Owner{GVK: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "App"}, NamespacedName: name, Release: name}
	inRelease := func(release string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Annotations: map[string]string{releaseNameAnnotation: release, releaseNamespaceAnnotation: "team"}}
	}
	ownedBy := func(resource string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "team", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(&metav1.ObjectMeta{Name: resource}, owner.GVK)}}
	}
	for _, c := range []struct {
		name           string
		live           metav1.ObjectMeta
		ifNew, ifKnown bool
	}{
		{"the release's", inRelease("shop"), true, true},
		{"another release's", inRelease("blog"), false, false},
		{"only tied to the resource, for garbage collection", ownedBy("shop"), false, true},
		{"another resource's", ownedBy("blog"), false, false},
		{"nobody's", metav1.ObjectMeta{}, false, true},
	} {
		if ifNew, ifKnown := owner.MayTake(&c.live, false), owner.MayTake(&c.live, true); ifNew != c.ifNew || ifKnown != c.ifKnown {
			t.Errorf("an object that is %s may be taken if new: %t, and if had before: %t", c.name, ifNew, ifKnown)
		}
	}
}
