// Package output works out status.outputs from a resource and its live children.
package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/chart/watches"
)

// maxBytes bounds all outputs of a resource together, as JSON, so that they leave room for the rest of it.
const maxBytes = 64 << 10

// Result is the outputs that could be worked out, and why others could not. One that is only not there yet is in neither.
type Result struct {
	// Values is nil if there are none.
	Values  map[string]any
	Failure string
}

// Evaluate works the outputs out, and masks the secrets in them. It takes out of the objects what outputs may not see.
func Evaluate(ctx context.Context, outputs []watches.Output, resource *unstructured.Unstructured, children []*unstructured.Unstructured, secrets *redact.Secrets) (result Result) {
	// An output that followed these would change with every write of itself.
	unstructured.RemoveNestedField(resource.Object, "status", "outputs")
	unstructured.RemoveNestedField(resource.Object, "metadata", "resourceVersion")
	list := make([]any, len(children))
	for i, child := range children {
		list[i] = withoutSecretData(child)
	}
	variables := expression.Variables{watches.ResourceVariable: resource.Object, watches.ChildrenVariable: list}

	var failures []string
	values, room := map[string]any{}, maxBytes
	for _, output := range outputs {
		value, err := output.Expression.Value(ctx, variables)
		if errors.Is(err, expression.ErrAbsent) || err == nil && value == nil {
			continue
		}
		if err == nil {
			value, err = check(output.Type, value, secrets, &room)
		}
		if err != nil {
			failures = append(failures, fmt.Sprintf("outputs.%s of watches.yaml: %s", output.Name, secrets.LongText(err.Error())))
			continue
		}
		values[output.Name], result.Values = value, values
	}
	result.Failure = strings.Join(failures, ". ")
	return result
}

func withoutSecretData(obj *unstructured.Unstructured) map[string]any {
	if obj.GetAPIVersion() == "v1" && obj.GetKind() == "Secret" {
		delete(obj.Object, "data")
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	return obj.Object
}

// check returns a value as status may hold it, and takes its size from room.
func check(declared expression.Type, value any, secrets *redact.Secrets, room *int) (any, error) {
	if err := declared.Check(value); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if len(encoded) > *room {
		return nil, fmt.Errorf("it takes %d bytes, and all outputs together may take %d", len(encoded), maxBytes)
	}
	*room -= len(encoded)
	value = secrets.Value(value, secrets.LongText)
	// What is left now is in a key, or a number that the mask has turned into text.
	if encoded, _ = json.Marshal(value); declared.Check(value) != nil || len(secrets.Find(string(encoded))) > 0 {
		return nil, errors.New("it is Secret data")
	}
	return value, nil
}
