package drift

import (
	"context"
	"encoding/json"
	"reflect"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Missing is the one difference of an object that is not there.
const Missing = "(the whole object)"

const ownerReferences = "metadata.ownerReferences"

// Release is a deployed manifest, to hold the cluster to.
type Release struct {
	Client  child.Client
	Owner   manifest.Owner
	Objects []manifest.Object
	Ignore  []watches.DriftIgnore
}

// Inspect returns how live, which is nil if it is missing, departs from obj. It makes no request.
func (r Release) Inspect(obj manifest.Object, live *unstructured.Unstructured) (Differences, error) {
	_, differences, err := r.inspect(obj, live)
	return differences, err
}

func (r Release) inspect(obj manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, Differences, error) {
	pointers, whole := r.ignored(obj.Ref)
	if whole || live == nil && Expires(obj) {
		return nil, nil, nil
	}
	if live == nil {
		desired, err := r.Owner.Desired(obj, nil)
		return desired, Differences{Missing: Missing}, err
	}
	desired, err := r.Owner.Desired(obj, live)
	if err != nil {
		return nil, nil, err
	}
	desired.SetAPIVersion(live.GetAPIVersion())
	delete(desired.Object, "status")
	dropBlanks(desired.Object)
	for _, pointer := range pointers {
		concede(desired.Object, live.Object, pointer)
	}
	differences := compare(desired.Object, live.Object)
	if _, differs := differences["spec.replicas"]; differs {
		if autoscaled, err := r.Client.Autoscaled(r.Owner, obj.Ref, r.Objects, desired, live); err != nil {
			return nil, nil, err
		} else if autoscaled {
			concede(desired.Object, live.Object, "/spec/replicas")
			delete(differences, "spec.replicas")
		}
	}
	return desired, withOwnership(differences, desired, live), nil
}

// withOwnership adds a reference that has to go, which compare takes for an added field.
func withOwnership(differences Differences, desired, live *unstructured.Unstructured) Differences {
	if reflect.DeepEqual(desired.GetOwnerReferences(), live.GetOwnerReferences()) {
		return differences
	}
	if differences == nil {
		differences = Differences{}
	}
	differences[ownerReferences] = live.GetResourceVersion()
	return differences
}

// Ignores reports whether repair leaves the whole object alone.
func (r Release) Ignores(ref manifest.Ref) bool {
	_, whole := r.ignored(ref)
	return whole
}

func (r Release) ignored(ref manifest.Ref) (pointers []string, whole bool) {
	for _, rule := range r.Ignore {
		if rule.Matches(ref.GVK().GroupKind()) {
			pointers, whole = append(pointers, rule.Paths...), whole || len(rule.Paths) == 0
		}
	}
	return pointers, whole
}

// Expires reports whether obj is a Job that the cluster removes when it has finished.
func Expires(obj manifest.Object) bool {
	var job batchv1.Job
	return obj.Is(batchv1.GroupName, "Job") && json.Unmarshal(obj.JSON, &job) == nil && job.Spec.TTLSecondsAfterFinished != nil
}

// Outcome is what a repair did.
type Outcome struct {
	// Live is the object afterwards.
	Live *unstructured.Unstructured
	// Repaired is what changed.
	Repaired Differences
	// Settled is what the API server keeps different even when told otherwise.
	Settled Differences
	// Manager last wrote to the object, other than the operator.
	Manager string
}

// Repair reads obj afresh and puts it right. Before it makes or claims an object it
// calls ownerLives: the garbage collector's work can be seen before the deletion behind it.
func (r Release) Repair(ctx context.Context, obj manifest.Object, ownerLives func() error) (Outcome, error) {
	live, err := r.Client.Get(ctx, obj.Ref)
	if err != nil {
		return Outcome{}, err
	}
	if live != nil && !r.Owner.Owns(live) && manifest.DescribeOwner(live) != "" {
		return Outcome{}, r.Owner.Conflict(obj.Ref, live)
	}
	desired, before, err := r.inspect(obj, live)
	if err != nil || len(before) == 0 {
		return Outcome{Live: live}, err
	}
	if _, claims := before[ownerReferences]; claims || live == nil {
		if err := ownerLives(); err != nil {
			return Outcome{}, err
		}
	}
	outcome := Outcome{Manager: lastManager(live)}
	if outcome.Live, err = r.write(ctx, obj.Ref, desired, live); err != nil {
		return Outcome{}, err
	}
	outcome.Settled, err = r.Inspect(obj, outcome.Live)
	outcome.Repaired = before.Without(outcome.Settled)
	return outcome, err
}

func (r Release) write(ctx context.Context, ref manifest.Ref, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if live == nil {
		return child.Decoded(r.Client.Create(ctx, ref, desired))
	}
	patch, err := child.ThreeWay(desired, desired, live)
	if err != nil || patch.Data == nil {
		return live, err
	}
	patched, err := child.Decoded(r.Client.Patch(ctx, ref, patch))
	if !apierrors.IsInvalid(err) {
		return patched, err
	}
	// Merging can leave two fields that exclude each other, such as value and valueFrom.
	if patch, err = child.WholeLists(desired, desired, live); err != nil {
		return nil, err
	}
	return child.Decoded(r.Client.Patch(ctx, ref, patch))
}

func lastManager(live *unstructured.Unstructured) string {
	if live == nil {
		return ""
	}
	var last metav1.ManagedFieldsEntry
	for _, entry := range live.GetManagedFields() {
		// Writes through the scale subresource carry no time.
		isLater := last.Manager == "" || entry.Time == nil || last.Time != nil && !entry.Time.Before(last.Time)
		if isLater && entry.Manager != child.FieldManager && entry.Subresource != "status" {
			last = entry
		}
	}
	return last.Manager
}
