// Package apply takes the cluster from the revisions that were applied to a target revision.
//
// It writes only what differs between them: an object that is the same in all is not even read,
// since drift repair looks after it. It never writes to, or deletes, an object of someone else's.
package apply

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

// maxRaces is how often a write is tried while others keep changing its object.
const maxRaces = 6

// Change is the step from some revisions to another.
type Change struct {
	// Deployed is the revision in force, or nil. Unfinished holds the later ones that wrote something.
	Deployed   *record.Revision
	Unfinished []*record.Revision
	Target     *record.Revision

	// Force replaces objects in place of patching them.
	Force bool
	// IsRollback undoes what the manifests changed and no more, and deletes nothing that holds data.
	IsRollback bool
	// LeaveOwners writes no owner reference, and removes none.
	LeaveOwners bool
	// Shipped returns what the chart has under crds/. It is called only if there is something to prune.
	Shipped func() manifest.Set
	// OnConflict, if set, hears of an object of someone else's that is in the way.
	OnConflict func(manifest.Ref, *mirror.Object) error
}

// Applier makes one change.
type Applier struct {
	Change
	client child.Client
	owner  manifest.Owner

	deployed, former manifest.Set
	// versions holds each object as each applied revision has it, and hooks each hook of theirs.
	versions map[manifest.ID][]manifest.Object
	hooks    manifest.Set
}

// New returns an applier that writes through client.
func New(client child.Client, owner manifest.Owner, change Change) *Applier {
	a := &Applier{Change: change, client: client, owner: owner, former: manifest.Set{}, hooks: manifest.Set{}, versions: map[manifest.ID][]manifest.Object{}}
	if change.Deployed != nil {
		a.deployed = manifest.SetOf(change.Deployed.Objects)
	}
	for _, revision := range a.applied() {
		for _, obj := range revision.Objects {
			a.former[obj.ID()], a.versions[obj.ID()] = obj, append(a.versions[obj.ID()], obj)
		}
		for _, obj := range revision.HookObjects() {
			a.hooks[obj.ID()] = obj
		}
	}
	return a
}

func (c Change) applied() []*record.Revision {
	if c.Deployed == nil {
		return c.Unfinished
	}
	return append([]*record.Revision{c.Deployed}, c.Unfinished...)
}

// Apply writes the target's objects in their order, and then prunes. It returns the names of the Jobs that came out with a TTL.
func (a *Applier) Apply(ctx context.Context) (expiring []string, err error) {
	var postponed []manifest.Object
	write := func(obj manifest.Object) error {
		live, err := a.Write(ctx, obj)
		if err == nil && live != nil && HasTTL(obj.Ref, live.JSON) {
			expiring = append(expiring, obj.Name)
		}
		return err
	}
	for _, obj := range a.changed() {
		if err := write(obj); isAllocated(err) {
			postponed = append(postponed, obj) // A later Service may give the port up.
		} else if err != nil {
			return nil, err
		}
	}
	for _, obj := range postponed {
		if err := write(obj); err != nil {
			return nil, err
		}
	}
	return expiring, a.Prune(ctx)
}

// HasTTL reports whether an object is a Job that the cluster removes when it has finished.
func HasTTL(ref manifest.Ref, object []byte) bool {
	return ref.Is("batch", "Job") && gjson.GetBytes(object, "spec.ttlSecondsAfterFinished").Type == gjson.Number
}

func isAllocated(err error) bool {
	return apierrors.IsInvalid(err) && strings.Contains(err.Error(), "already allocated")
}

// changed returns the objects that differ from some applied revision, and those that may be missing. As with Helm, a Job that has expired runs again.
func (a *Applier) changed() []manifest.Object {
	revisions := len(a.applied())
	return slices.DeleteFunc(slices.Clone(a.Target.Objects), func(obj manifest.Object) bool {
		versions := a.versions[obj.ID()]
		if a.Deployed == nil || len(versions) != revisions || slices.ContainsFunc(versions, func(old manifest.Object) bool { return !bytes.Equal(old.JSON, obj.JSON) }) {
			return false
		}
		live, watched := a.client.Mirrored(obj.Ref)
		return live != nil || !watched && !obj.Is("batch", "Job")
	})
}

// Write creates or updates one object, starting with whichever is more likely to be right, and returns it.
func (a *Applier) Write(ctx context.Context, obj manifest.Object) (live *mirror.Object, err error) {
	if a.former.Has(obj.Ref) {
		if live, err = a.client.Find(ctx, obj.Ref); err != nil {
			return nil, err
		}
	}
	for try := 1; ; try++ {
		written, err := a.WriteOver(ctx, obj, live)
		if err == nil || try == maxRaces || !child.IsFinal(err) && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return written, err
		}
		// Any refusal may come of a wrong idea of the object: a quota or a port that it takes up itself is refused before its name is.
		fresh, readErr := a.client.Get(ctx, obj.Ref)
		if readErr != nil || versionOf(fresh) == versionOf(live) {
			return nil, err
		}
		live = fresh
	}
}

func versionOf(live *mirror.Object) string {
	if live == nil {
		return ""
	}
	return live.ResourceVersion
}

// WriteOver creates obj if live is nil, and otherwise updates live.
func (a *Applier) WriteOver(ctx context.Context, obj manifest.Object, live *mirror.Object) (*mirror.Object, error) {
	desired, err := a.owner.Desired(obj, live)
	if err != nil {
		return nil, err
	}
	if a.LeaveOwners {
		desired.SetOwnerReferences(nil)
		if live != nil {
			desired.SetOwnerReferences(live.OwnerReferences)
		}
	}
	if live == nil {
		return a.client.Create(ctx, obj.Ref, desired)
	}
	if err := a.RequireOwn(obj, live); err != nil {
		return nil, err
	}
	in, err := child.MergeWith(live)
	if err != nil {
		return nil, err
	}
	in.Desired, in.IsRollback = desired, a.IsRollback
	if err := a.addPrevious(obj, &in); err != nil {
		return nil, err
	}
	if err := a.client.KeepAutoscaledCount(obj.Ref, child.Manifests{Present: a.Target.Objects, Former: a.former}, in); err != nil {
		return nil, err
	}
	if a.Force {
		return a.client.Replace(ctx, obj.Ref, desired, live)
	}
	written, err := a.patch(ctx, obj.Ref, in)
	if written == nil && err == nil {
		return live, nil
	}
	return written, err
}

func (a *Applier) addPrevious(obj manifest.Object, in *merge.Input) error {
	versions := a.versions[obj.ID()]
	// A failed install may not have come to a hook, whose object is then what an earlier release left.
	if hook, wasHook := a.hooks[obj.ID()]; wasHook && len(versions) == 0 && a.Deployed != nil {
		versions = []manifest.Object{hook}
	}
	for _, version := range versions {
		previous, err := version.Unstructured()
		if err != nil {
			return err
		}
		in.Previous = append(in.Previous, previous)
	}
	// An unfinished revision may have failed before it came to this object, so it proves no field to be set.
	if !a.deployed.Has(obj.Ref) {
		in.Previous = append(in.Previous, &unstructured.Unstructured{})
	}
	return nil
}

// patch also restores what has drifted, unless that is what gets it refused, as for a claim that was expanded by hand.
func (a *Applier) patch(ctx context.Context, ref manifest.Ref, in merge.Input) (*mirror.Object, error) {
	// A rollback leaves drift to repair, which knows a credential that was rotated from one that was tampered with.
	if !a.IsRollback {
		written, err := a.client.Update(ctx, ref, in)
		if !child.IsImmutable(err) {
			return written, err
		}
	}
	in.Restore = func(merge.Difference) bool { return false }
	written, err := a.client.Update(ctx, ref, in)
	if a.IsRollback && child.IsImmutable(err) {
		return nil, nil // A claim that has grown cannot shrink, which must not keep a bad image in place. It shows as drift.
	}
	return written, err
}

// RequireOwn fails with a NameConflict if live, which has the name of obj, is not the release's to write to.
func (a *Applier) RequireOwn(obj manifest.Object, live *mirror.Object) error {
	// The hooks of the helm CLI and of the SDK lack the release's annotations, and the items of a List also that of a hook.
	_, isHook := live.Annotations[manifest.HookAnnotation]
	isLeftover := (obj.Hook || a.hooks.Has(obj.Ref)) && (isHook || obj.Hook && (a.owner.Marks(live) || bytes.Contains(live.Managed, []byte(`"manager":"helm"`))))
	// What an upgrade moved to crds/ has lost its marks, and is the release's again after a rollback.
	if a.owner.MayTake(live, isLeftover || a.deployed.Has(obj.Ref)) || a.IsRollback && a.Shipped().Has(obj.Ref) && a.owner.MayTake(live, true) {
		return nil
	}
	if a.OnConflict != nil {
		if err := a.OnConflict(obj.Ref, live); err != nil {
			return err
		}
	}
	return a.owner.Conflict(obj.Ref, live)
}
