package child

import (
	"encoding/json"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Autoscalers is the resource that Client.AutoscalersIn lists.
var Autoscalers = autoscalingv1.SchemeGroupVersion.WithResource("horizontalpodautoscalers")

// KeepAutoscaledCount gives desired the replica count of live, if that is an autoscaler's to set.
func (c Client) KeepAutoscaledCount(owner manifest.Owner, ref manifest.Ref, release []manifest.Object, desired, live *unstructured.Unstructured) error {
	if autoscaled, err := c.Autoscaled(owner, ref, release, desired, live); err != nil || !autoscaled {
		return err
	}
	replicas, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
	return unstructured.SetNestedField(desired.Object, replicas, "spec", "replicas")
}

// Autoscaled reports whether live's replica count differs from desired's and is
// an autoscaler's to set. The autoscaler is among the release's objects, or is
// someone else's. No autoscaler scales to or from zero, so that is never left to one.
func (c Client) Autoscaled(owner manifest.Owner, ref manifest.Ref, release []manifest.Object, desired, live *unstructured.Unstructured) (bool, error) {
	have, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
	want, isSet, _ := unstructured.NestedInt64(desired.Object, "spec", "replicas")
	if have == 0 || isSet && (want == have || want == 0) {
		return false, nil
	}
	targetsRef := func(namespace string, autoscaler []byte) bool {
		target := ScaleTarget(namespace, autoscaler)
		return target.Kind == ref.Kind && target.Namespace == ref.Namespace && target.Name == ref.Name
	}
	if slices.ContainsFunc(release, func(obj manifest.Object) bool {
		return obj.Is(autoscalingv1.GroupName, "HorizontalPodAutoscaler") && targetsRef(obj.Namespace, obj.JSON)
	}) {
		return true, nil
	}
	others, err := c.AutoscalersIn(ref.Namespace)
	return slices.ContainsFunc(others, func(obj *mirror.Object) bool {
		return !owner.Owns(obj) && targetsRef(obj.Namespace, obj.JSON)
	}), err
}

// ScaleTarget returns the object that a HorizontalPodAutoscaler of any version scales.
func ScaleTarget(namespace string, autoscaler []byte) manifest.Ref {
	var decoded struct {
		Spec struct {
			ScaleTargetRef manifest.Ref `json:"scaleTargetRef"`
		} `json:"spec"`
	}
	_ = json.Unmarshal(autoscaler, &decoded) // One that is malformed scales nothing.
	decoded.Spec.ScaleTargetRef.Namespace = namespace
	return decoded.Spec.ScaleTargetRef
}
