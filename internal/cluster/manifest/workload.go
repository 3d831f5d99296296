package manifest

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
)

// IsWorkload reports whether the object keeps pods running.
func (r Ref) IsWorkload() bool {
	return slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, r.Kind) && r.GVK().Group == "apps"
}

// Annotation returns one of the object's annotations, or "".
func (o Object) Annotation(name string) string {
	return gjson.GetBytes(o.JSON, "metadata.annotations."+gjson.Escape(name)).Str
}

// PodSpec returns that of a workload. It is empty for any other object.
func (o Object) PodSpec() (spec corev1.PodSpec) {
	if o.IsWorkload() {
		_ = json.Unmarshal([]byte(gjson.GetBytes(o.JSON, "spec.template.spec").Raw), &spec) // The API server refuses one that does not decode.
	}
	return spec
}

// Primary returns the workload that stands for a release: the one that the chart
// marks, or else the one named after the release, or else the first. It is zero if there is none.
func Primary(objects []Object, release string) (primary Object) {
	for _, obj := range objects {
		switch {
		case !obj.IsWorkload():
		case obj.Annotation(annotation.Primary) == "true":
			return obj
		case primary.JSON == nil, obj.Name == release && primary.Name != release:
			primary = obj
		}
	}
	return primary
}

// IsStopped reports whether a release runs no pods on purpose.
func IsStopped(objects []Object, release string) bool {
	return Primary(objects, release).Annotation(annotation.Stopped) == "true"
}
