package child

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
)

// Autoscalers is the resource that Client.AutoscalersIn lists.
var Autoscalers = autoscalingv1.SchemeGroupVersion.WithResource("horizontalpodautoscalers")

// scaler is what an autoscaler may do to a workload.
type scaler int

const (
	noScaler scaler = iota
	// aboveZero is a plain HorizontalPodAutoscaler, which stops work if the count is zero.
	aboveZero
	// downToZero is one that may be KEDA's, or may otherwise scale to and from zero.
	downToZero
)

// Manifests is the objects of the revision that is being applied or defended, and those of the revisions before it.
type Manifests struct {
	Present []manifest.Object
	Former  manifest.Set
}

// KeepAutoscaledCount gives in.Desired the live replica count, if that is an autoscaler's to set.
func (c Client) KeepAutoscaledCount(ref manifest.Ref, release Manifests, in merge.Input) error {
	have, counted := replicasOf(in.Live)
	want, isSet := replicasOf(in.Desired)
	if !counted || isSet && want == have || !isSet && !hadCount(in.Previous) {
		return nil
	}
	autoscaler, err := c.scalerOf(ref, release)
	if err != nil || !autoscaler.keepsCount(in) {
		return err
	}
	return unstructured.SetNestedField(in.Desired.Object, have, "spec", "replicas")
}

func replicasOf(obj *unstructured.Unstructured) (count int64, isSet bool) {
	count, isSet, _ = unstructured.NestedInt64(obj.Object, "spec", "replicas")
	return count, isSet
}

func hadCount(manifests []*unstructured.Unstructured) bool {
	for _, obj := range manifests {
		if _, isSet := replicasOf(obj); isSet {
			return true
		}
	}
	return false
}

func isZero(obj *unstructured.Unstructured) bool {
	count, isSet := replicasOf(obj)
	return isSet && count == 0
}

func (s scaler) keepsCount(in merge.Input) bool {
	// Stopping and starting are the manifest's to ask for.
	for _, previous := range in.Previous {
		if isZero(previous) != isZero(in.Desired) && isZero(previous) == isZero(in.Live) {
			return false
		}
	}
	if isZero(in.Live) || isZero(in.Desired) {
		return s == downToZero && in.Desired.GetAnnotations()[annotation.Stopped] != "true"
	}
	return s != noScaler
}

// scalerOf finds the autoscalers of ref. The manifests say which are the release's own: annotations
// cannot, since KEDA copies those of a ScaledObject to the autoscaler that it makes.
func (c Client) scalerOf(ref manifest.Ref, release Manifests) (found scaler, err error) {
	for _, obj := range release.Present {
		isPlain := obj.Is(autoscalingv1.GroupName, "HorizontalPodAutoscaler")
		if !isPlain && !obj.Is("keda.sh", "ScaledObject") || !scales(obj.Namespace, obj.JSON, ref) {
			continue
		}
		if found = max(found, aboveZero); !isPlain || gjson.GetBytes(obj.JSON, "spec.minReplicas").Raw == "0" {
			return downToZero, nil
		}
	}
	autoscalers, err := c.AutoscalersIn(ref.Namespace)
	for _, live := range autoscalers {
		own := manifest.Ref{APIVersion: Autoscalers.GroupVersion().String(), Kind: "HorizontalPodAutoscaler", Namespace: live.Namespace, Name: live.Name}
		if scales(live.Namespace, live.JSON, ref) && !release.Former.Has(own) && !slices.ContainsFunc(release.Present, func(obj manifest.Object) bool { return obj.Name == own.Name && obj.ID() == own.ID() }) {
			return downToZero, nil
		}
	}
	if found != noScaler {
		return found, nil
	}
	return noScaler, err
}

func scales(namespace string, autoscaler []byte, ref manifest.Ref) bool {
	// Each workload asks of every autoscaler, so most must be ruled out without being decoded.
	if !bytes.Contains(autoscaler, []byte(`"`+ref.Name+`"`)) {
		return false
	}
	target := ScaleTarget(namespace, autoscaler)
	return target.Kind == ref.Kind && target.Namespace == ref.Namespace && target.Name == ref.Name
}

// ScaleTarget returns the object that a HorizontalPodAutoscaler of any version, or a ScaledObject, scales.
func ScaleTarget(namespace string, autoscaler []byte) manifest.Ref {
	var decoded struct {
		Spec struct {
			ScaleTargetRef manifest.Ref `json:"scaleTargetRef"`
		} `json:"spec"`
	}
	decoded.Spec.ScaleTargetRef.Kind = "Deployment"
	_ = json.Unmarshal(autoscaler, &decoded) // One that is malformed scales nothing.
	decoded.Spec.ScaleTargetRef.Namespace = namespace
	return decoded.Spec.ScaleTargetRef
}
