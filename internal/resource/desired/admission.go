package desired

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// admission holds values to the CRD's rules where the API server has not: it never sees
// what references add, and it checks an older version's spec only by that version's schema.
type admission struct {
	Resolver
	owner manifest.Owner
	// spec is nil unless the resource has references, and merged is the spec laid over what they give.
	spec, merged json.RawMessage
}

// admit is release.Values.Admit.
func (a admission) admit(ctx context.Context, deployed map[string]any, scaleOnly bool) error {
	validator, err := a.Schemas(ctx, a.Watch.GVK)
	if validator == nil || err != nil {
		return err
	}
	merged, err := chart.DecodeValues(a.merged)
	if err != nil {
		return err
	}
	spec := merged
	if a.spec != nil {
		if spec, err = chart.DecodeValues(a.spec); err != nil {
			return err
		}
	}
	if scaleOnly {
		merged = a.Watch.Chart.WithScale(spec, merged)
	}
	if a.Watch.Code.Translate != nil {
		deployed = nil // These values are not of the spec's shape.
	}
	faultsOf := func(spec, old map[string]any) field.ErrorList {
		return validator.AdmitSpec(ctx, a.owner.GVK, a.owner.Name, spec, old)
	}
	// A rule that has become stricter since the spec was stored does not stop its deploys, as it would not without references.
	known := faultsOf(spec, deployed)
	faults := slices.DeleteFunc(faultsOf(merged, deployed), func(fault *field.Error) bool {
		return slices.ContainsFunc(known, func(old *field.Error) bool { return old.Error() == fault.Error() })
	})
	what := "The spec with its references"
	if len(faults) == 0 && len(a.Watch.Versions.Older) > 0 && !scaleOnly {
		what, faults = "The spec, as version "+a.Watch.GVK.Version+",", faultsOf(merged, nil)
	}
	if len(faults) == 0 {
		return nil
	}
	var causes []string
	for _, fault := range faults {
		fault.BadValue = field.OmitValueType{} // It may be from a Secret.
		causes = append(causes, fault.Error())
	}
	return status.Failing(status.ValuesRefused, "%s breaks the CRD's rules: %s", what, strings.Join(causes, "; "))
}
