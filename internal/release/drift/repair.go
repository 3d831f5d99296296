package drift

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Repairer puts the objects of a release right.
type Repairer struct {
	Release
	// ConfirmOwner is called before an object is made or claimed: the garbage collector's work can be seen before the deletion behind it.
	ConfirmOwner func(context.Context) error
	// Render returns the objects that the chart would give now. It is nil if the chart looks nothing up.
	Render func() (manifest.Set, error)
}

// Outcome is what a repair did.
type Outcome struct {
	// Live is the object afterwards.
	Live     *mirror.Object
	Repaired []merge.Difference
	Accepted Accepted
}

// Repair reads obj afresh and puts it right. Known is what earlier repairs of it accepted.
func (r Repairer) Repair(ctx context.Context, obj manifest.Object, known Accepted) (Outcome, error) {
	live, err := r.Client.Get(ctx, obj.Ref)
	if err != nil {
		return Outcome{}, err
	}
	if live != nil && !r.Owner.Owns(live) && manifest.DescribeOwner(live) != "" {
		return Outcome{}, r.Owner.Conflict(obj.Ref, live)
	}
	found, err := r.Inspect(obj, live, nil)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Live: live, Accepted: Accepted{}}
	for _, difference := range found.Drift {
		if known.has(difference) {
			outcome.Accepted[difference] = known[difference]
		}
	}
	pending := slices.DeleteFunc(found.Drift, outcome.Accepted.has)
	if slices.ContainsFunc(pending, func(d merge.Difference) bool { return d.Field == Missing || d.Field == merge.OwnerReferences }) {
		if err := r.ConfirmOwner(ctx); err != nil {
			return Outcome{}, err
		}
	}
	switch {
	case len(pending) == 0:
	case live == nil:
		outcome.Repaired = pending
		outcome.Live, err = r.create(ctx, obj)
	default:
		err = r.restore(ctx, obj, pending, &outcome)
	}
	return outcome, err
}

func (r Repairer) create(ctx context.Context, obj manifest.Object) (*mirror.Object, error) {
	desired, err := r.Owner.Desired(obj, nil)
	if err != nil {
		return nil, err
	}
	return r.Client.Create(ctx, obj.Ref, desired)
}

func (r Repairer) restore(ctx context.Context, obj manifest.Object, pending []merge.Difference, outcome *Outcome) error {
	if err := r.acceptLookedUp(obj, pending, outcome); err != nil {
		return err
	}
	if err := r.acceptServersOwn(ctx, obj, pending, outcome); err != nil {
		return err
	}
	if pending = slices.DeleteFunc(pending, outcome.Accepted.has); len(pending) == 0 {
		return nil
	}
	err := r.write(ctx, obj, pending, outcome)
	if !child.IsImmutable(err) {
		return err
	}
	// One field that cannot go back, such as the size of a claim, must not leave the others undefended.
	for _, difference := range pending {
		if len(pending) > 1 {
			err = r.write(ctx, obj, []merge.Difference{difference}, outcome)
		}
		if child.IsImmutable(err) {
			outcome.Accepted[difference] = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

// write restores some differences. Those that are still there afterwards, the server will not have otherwise.
func (r Repairer) write(ctx context.Context, obj manifest.Object, differences []merge.Difference, outcome *Outcome) error {
	written, left, err := r.try(ctx, r.Client, obj, outcome.Live, differences)
	if err != nil {
		return err
	}
	outcome.Live = written
	for _, difference := range differences {
		if slices.Contains(left, difference) {
			outcome.Accepted[difference] = !difference.Doubtful
		} else {
			outcome.Repaired = append(outcome.Repaired, difference)
		}
	}
	return nil
}

func (r Repairer) try(ctx context.Context, client child.Client, obj manifest.Object, live *mirror.Object, differences []merge.Difference) (*mirror.Object, []merge.Difference, error) {
	in, err := r.mergeOf(obj, live)
	if err != nil {
		return nil, nil, err
	}
	in.Restore = func(difference merge.Difference) bool { return slices.Contains(differences, difference) }
	written, err := client.Update(ctx, obj.Ref, in)
	if err != nil || written == nil {
		return live, differences, err
	}
	after, err := r.Inspect(obj, written, nil)
	return written, after.Drift, err
}

// acceptServersOwn finds out by a dry run whether differences are only the server's defaults and pruning, so that these cause no write.
func (r Repairer) acceptServersOwn(ctx context.Context, obj manifest.Object, pending []merge.Difference, outcome *Outcome) error {
	if slices.ContainsFunc(pending, func(difference merge.Difference) bool { return !difference.Doubtful }) {
		return nil
	}
	_, left, err := r.try(ctx, r.Client.DryRun(), obj, outcome.Live, pending)
	if child.IsFinal(err) {
		return nil // The real write will tell.
	}
	for _, difference := range left {
		if err == nil && slices.Contains(pending, difference) {
			outcome.Accepted[difference] = false
		}
	}
	return err
}

// acceptLookedUp leaves the data that the chart would take over from the live object, as it does for a password that it keeps by lookup.
func (r Repairer) acceptLookedUp(obj manifest.Object, pending []merge.Difference, outcome *Outcome) error {
	isEditedData := func(difference merge.Difference) bool {
		return strings.HasPrefix(difference.Field, "data.") && difference.Manager != ""
	}
	if r.Render == nil || !obj.Is("", "Secret") && !obj.Is("", "ConfigMap") || !slices.ContainsFunc(pending, isEditedData) {
		return nil
	}
	objects, err := r.Render()
	if err != nil || !objects.Has(obj.Ref) {
		return err
	}
	rendered, err := objects[obj.ID()].Unstructured()
	if err != nil {
		return err
	}
	live, err := outcome.Live.Unstructured()
	if err != nil {
		return err
	}
	for _, difference := range pending {
		key := strings.TrimPrefix(difference.Field, "data.")
		want, isSet, _ := unstructured.NestedString(rendered.Object, "data", key)
		if have, _, _ := unstructured.NestedString(live.Object, "data", key); isEditedData(difference) && isSet && have == want {
			outcome.Accepted[difference] = false
		}
	}
	return nil
}
