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
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/record"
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
func (a admission) admit(ctx context.Context, serving release.Serving, scaleOnly bool) error {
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
	oldSpec, oldMerged := a.before(serving.Body, merged)
	faultsOf := func(spec, old map[string]any) field.ErrorList {
		return validator.AdmitSpec(ctx, a.owner.GVK, a.owner.Name, spec, old)
	}
	// As with the API server, a rule that has become stricter does not stop the deploys of a spec that was accepted before.
	what, faults := "The spec with its references", without(faultsOf(merged, oldMerged), faultsOf(spec, oldSpec))
	if len(faults) == 0 && len(a.Watch.Versions.Older) > 0 {
		what, faults = "The spec, as version "+a.Watch.GVK.Version+",", a.afterConversion(faultsOf, merged, oldMerged, serving.SpecVersion, scaleOnly)
	}
	if len(faults) == 0 {
		return nil
	}
	var causes []string
	for _, fault := range faults {
		fault.BadValue = field.OmitValueType{} // It may be from a Secret.
		causes = append(causes, fault.Error())
	}
	if a.spec != nil && slices.ContainsFunc(faults, func(fault *field.Error) bool { return fault.Type == field.ErrorTypeTypeInvalid }) {
		causes = append(causes, "a key that values-from gives a path is always text")
	}
	return status.Failing(status.ValuesRefused, "%s breaks the CRD's rules: %s", what, strings.Join(causes, "; "))
}

// afterConversion returns the faults of a spec that may have been written in an older version, less those of the one that serves, which may be nil.
func (a admission) afterConversion(faultsOf func(spec, old map[string]any) field.ErrorList, next, serving map[string]any, servingVersion string, scaleOnly bool) field.ErrorList {
	if serving == nil {
		return faultsOf(next, nil)
	}
	if scaleOnly {
		next = a.Watch.Chart.WithScale(serving, next)
	}
	// To a rule that compares with the old object, a spec of another shape would look changed.
	old := serving
	if servingVersion != a.Watch.GVK.Version {
		old = nil
	}
	return without(faultsOf(next, old), faultsOf(serving, nil))
}

// before returns the spec of the revision that serves, and that with its references, for the rules that compare with an old object. Both may be nil.
func (a admission) before(deployed *record.Body, present map[string]any) (spec, merged map[string]any) {
	// A translator's values are not of the spec's shape.
	if deployed == nil || a.Watch.Code.Translate != nil {
		return nil, nil
	}
	// A record has floats for numbers, and rules tell them from integers.
	merged, _ = chart.DecodeValues(encode(deployed.Values()))
	if merged == nil {
		merged = map[string]any{}
	}
	merged = a.Watch.Spec(merged, present)
	if spec, err := chart.DecodeValues(deployed.Sources.Spec); err == nil {
		return spec, merged
	}
	return merged, merged
}

func without(faults, known field.ErrorList) field.ErrorList {
	return slices.DeleteFunc(faults, func(fault *field.Error) bool {
		return slices.ContainsFunc(known, func(old *field.Error) bool { return old.Error() == fault.Error() })
	})
}
