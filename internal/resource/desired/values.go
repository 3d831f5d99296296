package desired

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/valuepath"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/reference"
)

// translateTimeout bounds an embedding program's translator, which runs on a worker.
const translateTimeout = 30 * time.Second

// valuesOf lays the references, the spec and the overrides over one another, in that order. While a reference is missing, none counts.
func (r Resolver) valuesOf(ctx context.Context, resource *unstructured.Unstructured, desired release.Desired, trail *reference.Trail) release.Values {
	spec, err := watches.SpecOf(resource)
	if err != nil {
		return release.Values{Err: err}
	}
	sources, translate := desired.Controls.ValuesFrom, r.Watch.Code.Translate
	referenced, missing := reference.ReadValues(ctx, r.References, desired.Identity, sources, trail)
	merged := map[string]any{}
	valuepath.Overlay(merged, chart.CopyValues(referenced.Table))
	valuepath.Overlay(merged, spec)

	values := release.Values{Missing: missing, IsUnsure: trail.HasFailed}
	if len(sources) > 0 || translate != nil {
		// A key that the chart does not know may be data, as when a password with a colon is read as YAML.
		values.Sources = record.Sources{Spec: encode(spec), Secrets: append(referenced.Secrets, desired.Chart.Unmentioned(referenced.SecretKeys)...)}
		if translate == nil {
			values.Sources.Scale = encode(desired.Chart.WithScale(nil, referenced.Table))
		}
	}
	if len(sources) > 0 || len(r.Watch.Versions.Older) > 0 {
		values.Admit = admission{r, desired.Identity, values.Sources.Spec, encode(merged)}.admit
	}
	table := r.Watch.WithOverrides(merged)
	switch {
	case translate == nil:
	case missing != nil:
		values.Err = missing // What it makes of half a spec says nothing, not even of the scale.
	default:
		table, values.Err = translated(ctx, translate, resource, table)
	}
	if values.Err == nil {
		values.JSON, values.Err = chart.EncodeValues(table)
	}
	return values.Salted(desired.Chart, string(desired.Identity.UID))
}

func translated(ctx context.Context, translate func(context.Context, *unstructured.Unstructured) (map[string]any, error),
	resource *unstructured.Unstructured, spec map[string]any) (values map[string]any, err error) {
	ctx, cancel := context.WithTimeout(ctx, translateTimeout)
	defer cancel()
	resource = resource.DeepCopy()
	resource.Object["spec"] = spec
	err = release.Recovering(ctx, func() error {
		table, err := translate(ctx, resource)
		if err != nil {
			return err
		}
		// It may hold any of Go's types.
		encoded, err := json.Marshal(table)
		if values = map[string]any{}; err == nil && table != nil {
			values, err = chart.DecodeValues(encoded)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("translate the spec into values: %w", err)
	}
	return values, nil
}

func encode(table map[string]any) json.RawMessage {
	encoded, _ := json.Marshal(table) // It was decoded from JSON.
	return encoded
}
