// Package drift finds and undoes the changes that others made to a release's objects.
//
// Drift is a field that the manifest sets, and that someone else has since changed or removed:
// package merge says which those are. Some cannot or should not be undone. Repair finds that out, and
// returns them as accepted, so that they are not tried again while they keep their value.
package drift

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/apply"
)

// Missing is the one field that differs in an object that is not there.
const Missing = "(the whole object)"

// Release is a deployed manifest, to hold the cluster to.
type Release struct {
	Client  child.Client
	Owner   manifest.Owner
	Objects []manifest.Object
	Ignore  []watches.DriftIgnore
	// Expiring names the Jobs that the cluster has given a TTL.
	Expiring []string
}

// Accepted holds the differences that repair leaves, each with whether it is worth telling.
type Accepted map[merge.Difference]bool

func (a Accepted) has(difference merge.Difference) bool {
	_, found := a[difference]
	return found
}

// Finding is how an object differs from its manifest.
type Finding struct {
	// Drift is what repair would restore.
	Drift []merge.Difference
	// Lasting names the fields that differ and cannot be restored.
	Lasting []string
}

// Expires reports whether obj is a Job that the cluster removes when it has finished, so that its absence is no drift.
func (r Release) Expires(obj manifest.Object) bool {
	return apply.HasTTL(obj.Ref, obj.JSON) || obj.Is("batch", "Job") && slices.Contains(r.Expiring, obj.Name)
}

// Inspect returns how live, which is nil if it is missing, departs from obj. It makes no request.
func (r Release) Inspect(obj manifest.Object, live *mirror.Object, accepted Accepted) (Finding, error) {
	switch {
	case r.Ignores(obj.Ref), live == nil && r.Expires(obj):
		return Finding{}, nil
	case live == nil:
		return Finding{Drift: []merge.Difference{{Field: Missing}}}, nil
	}
	in, err := r.mergeOf(obj, live)
	if err != nil {
		return Finding{}, err
	}
	var lasting []string
	in.Restore = func(difference merge.Difference) bool {
		if accepted[difference] {
			lasting = append(lasting, difference.Field)
		}
		return !accepted.has(difference)
	}
	merged, err := merge.Merge(in)
	return Finding{Drift: merged.Drift, Lasting: append(lasting, merge.Fields(merged.Rewritten)...)}, err
}

// mergeOf returns the merge that takes live back to obj, but for what is ignored or an autoscaler's.
func (r Release) mergeOf(obj manifest.Object, live *mirror.Object) (merge.Input, error) {
	in, err := child.MergeWith(live)
	if err != nil {
		return in, err
	}
	if in.Desired, err = r.Owner.Desired(obj, live); err != nil {
		return in, err
	}
	in.Desired.SetAPIVersion(in.Live.GetAPIVersion())
	pointers, _ := r.ignored(obj.Ref)
	for _, pointer := range pointers {
		concede(in.Desired.Object, in.Live.Object, pointer)
	}
	in.Previous = []*unstructured.Unstructured{in.Desired}
	return in, r.Client.KeepAutoscaledCount(obj.Ref, child.Manifests{Present: r.Objects}, in)
}
