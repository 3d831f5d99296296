package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/webapp-operator/internal/base/annotation"
)

// scaleFields say how much of an object runs. None is part of a pod template.
var scaleFields = [][]string{{"spec", "replicas"}, {"spec", "suspend"}, {"metadata", "annotations", annotation.Stopped}}

// isAllScale reports whether the whole of an object is about how many pods run.
func isAllScale(ref Ref) bool {
	return ref.Is("autoscaling", "HorizontalPodAutoscaler") || ref.Is("policy", "PodDisruptionBudget") || ref.Is("keda.sh", "ScaledObject")
}

// WithScale returns the objects with the counts, the autoscalers and the disruption budgets of others, and nothing else of those.
func WithScale(objects, others []Object) (scaled []Object, err error) {
	from := SetOf(others)
	for _, obj := range objects {
		if isAllScale(obj.Ref) {
			continue
		}
		if from.Has(obj.Ref) {
			if obj, err = withCounts(obj, from[obj.ID()]); err != nil {
				return nil, err
			}
		}
		scaled = append(scaled, obj)
	}
	return append(scaled, slices.DeleteFunc(slices.Clone(others), func(obj Object) bool { return !isAllScale(obj.Ref) })...), nil
}

func withCounts(obj, other Object) (_ Object, err error) {
	var fields, from map[string]any
	if err := utiljson.Unmarshal(obj.JSON, &fields); err != nil {
		return obj, err
	}
	if err := utiljson.Unmarshal(other.JSON, &from); err != nil {
		return obj, err
	}
	for _, path := range scaleFields {
		value, isSet, _ := unstructured.NestedFieldNoCopy(from, path...)
		if !isSet {
			unstructured.RemoveNestedField(fields, path...)
			continue
		}
		parent := fields
		for _, field := range path[:len(path)-1] {
			parent = tableAt(parent, field)
		}
		parent[path[len(path)-1]] = value
	}
	obj.document = [sha256.Size]byte{}
	obj.JSON, err = json.Marshal(fields)
	return obj, err
}

// Differences returns the objects that only one of two lists has, or that differ between them.
func Differences(a, b []Object) (refs []Ref) {
	left := SetOf(a)
	for _, obj := range b {
		if !bytes.Equal(left[obj.ID()].JSON, obj.JSON) {
			refs = append(refs, obj.Ref)
		}
		delete(left, obj.ID())
	}
	for obj := range maps.Values(left) {
		refs = append(refs, obj.Ref)
	}
	return refs
}

// Format returns a manifest that Parse makes these objects of.
func Format(objects []Object) (string, error) {
	var text bytes.Buffer
	for _, obj := range objects {
		var fields map[string]any
		if err := utiljson.Unmarshal(obj.JSON, &fields); err != nil {
			return "", err
		}
		if obj.Keep && obj.Annotation(PolicyAnnotation) == "" { // It had that from its List.
			tableAt(tableAt(fields, "metadata"), "annotations")[PolicyAnnotation] = KeepPolicy
		}
		document, err := yaml.Marshal(fields)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "---\n# Source: %s\n%s", obj.Template, document)
	}
	return text.String(), nil
}

// InAnyScale stands for an object that a scaling which was interrupted may have written, in a way that is no longer known.
func InAnyScale(ref Ref) Object {
	encoded := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"annotations":{%q:"true"},"name":%q}}`, ref.APIVersion, ref.Kind, annotation.Stopped, ref.Name)
	return Object{Ref: ref, JSON: encoded}
}
