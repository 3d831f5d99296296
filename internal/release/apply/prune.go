package apply

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

// Obsolete returns what the applied revisions have and the target has not, neither as an object nor as a hook.
// What holds data is among them only if an upgrade drops it from a revision that was deployed: no failure costs data.
// What is retained never is, since it goes with its records.
func (a *Applier) Obsolete() []manifest.Object {
	var obsolete []manifest.Object
	seen := manifest.SetOf(a.Target.Objects, a.Target.HookObjects())
	for _, revision := range a.applied() {
		for _, obj := range slices.Backward(revision.Objects) {
			if seen.Has(obj.Ref) {
				continue
			}
			seen[obj.ID()] = obj
			holdsData := obj.Is("", "PersistentVolumeClaim") || obj.Is("apiextensions.k8s.io", "CustomResourceDefinition")
			if !obj.Retained && (!holdsData || !a.IsRollback && revision == a.Deployed) {
				obsolete = append(obsolete, obj)
			}
		}
	}
	return obsolete
}

// Prune deletes what is obsolete. What has moved to crds/ stays, and from then on belongs to no release.
func (a *Applier) Prune(ctx context.Context) error {
	obsolete := a.Obsolete()
	if len(obsolete) == 0 {
		return nil
	}
	shipped := a.Shipped()
	for _, obj := range obsolete {
		var err error
		if shipped.Has(obj.Ref) {
			err = a.Disown(ctx, obj.Ref, manifest.OwnerAnnotations...)
		} else {
			_, err = a.Remove(ctx, obj)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes an object of the release, and returns what it deleted. One
// that is to be kept loses its owner reference instead, and someone else's is left.
func (a *Applier) Remove(ctx context.Context, obj manifest.Object) (*mirror.Object, error) {
	live, err := a.client.Get(ctx, obj.Ref)
	if err != nil || live == nil || !a.owner.Owns(live) {
		return nil, err
	}
	if obj.Keep || manifest.Kept(live) {
		return nil, a.disown(ctx, obj.Ref, live)
	}
	return live, a.client.Delete(ctx, obj.Ref, live)
}

// Disown takes the resource's owner reference off an object of the release, and these annotations.
func (a *Applier) Disown(ctx context.Context, ref manifest.Ref, annotations ...string) error {
	live, err := a.client.Get(ctx, ref)
	if err != nil || live == nil {
		return err
	}
	return a.disown(ctx, ref, live, annotations...)
}

// Hold is Disown for an object that has to exist afterwards, and makes it again if the garbage collector came first.
func (a *Applier) Hold(ctx context.Context, obj manifest.Object) error {
	live, err := a.client.Get(ctx, obj.Ref)
	if err != nil {
		return err
	}
	if live == nil {
		_, err = a.WriteOver(ctx, obj, nil)
		return err
	}
	return a.disown(ctx, obj.Ref, live)
}

// disown fails with record.ErrStale if the object has changed or gone since live was read.
func (a *Applier) disown(ctx context.Context, ref manifest.Ref, live *mirror.Object, annotations ...string) error {
	if !a.owner.Owns(live) && !a.owner.IsReferencedBy(live) {
		return nil
	}
	return staleOnConflict(a.client.Disown(ctx, a.owner, ref, live, annotations...))
}

// Reclaim gives an owner reference to each object and hook of the applied revisions that should have one.
func (a *Applier) Reclaim(ctx context.Context) error {
	for _, obj := range manifest.SetOf(slices.Collect(maps.Values(a.former)), slices.Collect(maps.Values(a.hooks))) {
		if obj.Name == "" || !a.owner.Collects(obj, nil) {
			continue
		}
		live, err := a.client.Find(ctx, obj.Ref)
		if err == nil && live != nil && a.owner.MayTake(live, false) && a.owner.Collects(obj, live) && !a.owner.IsReferencedBy(live) {
			change := child.MetadataPatch{ResourceVersion: live.ResourceVersion, OwnerReferences: new(a.owner.References(live.OwnerReferences, true))}
			_, err = a.client.Patch(ctx, obj.Ref, change.JSON())
		}
		if err != nil {
			return staleOnConflict(err)
		}
	}
	return nil
}

func staleOnConflict(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return record.ErrStale
	}
	return err
}
