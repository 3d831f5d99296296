package watches

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/chart/versions"
)

// ApplyDefaults sets the defaults that a resource's spec lacks. Each sees the resource as it came, in the chart's version.
// One that reads a field which is not there is left out, with a warning.
func (w *Watch) ApplyDefaults(ctx context.Context, resource *unstructured.Unstructured, schemas versions.Schemas) (warnings []string, err error) {
	version := resource.GroupVersionKind().Version
	if len(w.Defaults) == 0 || version == w.GVK.Version {
		return w.setDefaults(ctx, resource)
	}
	if err := w.Versions.Convert(ctx, resource, w.GVK.Version, schemas); err != nil {
		return nil, err
	}
	warnings, err = w.setDefaults(ctx, resource)
	return warnings, errors.Join(err, w.Versions.Convert(ctx, resource, version, schemas))
}

func (w *Watch) setDefaults(ctx context.Context, resource *unstructured.Unstructured) (warnings []string, err error) {
	spec, err := SpecOf(resource)
	if err != nil {
		return nil, nil // The CRD or the chart refuses such a spec, in better words.
	}
	// A default must not take the place of a value that could not be converted.
	if versions.Failure(resource.GetAnnotations(), func() map[string]any { return spec }) != "" {
		return nil, nil
	}
	isChanged := false
	for _, each := range w.Defaults {
		if value, _ := each.Path.Get(spec); value != nil {
			continue
		}
		switch value, err := each.Expression.Value(ctx, expression.Variables{ResourceVariable: resource.Object}); {
		case errors.Is(err, expression.ErrAbsent):
			warnings = append(warnings, fmt.Sprintf("spec.%s gets no default: that reads a field, and %s", each.Path, err))
		case err != nil:
			return nil, fmt.Errorf("spec.%s: its default cannot be worked out, so set it: %w", each.Path, err)
		case value != nil:
			isChanged = each.Path.Set(spec, value) || isChanged
		}
	}
	if isChanged {
		resource.Object["spec"] = spec
	}
	return warnings, nil
}
