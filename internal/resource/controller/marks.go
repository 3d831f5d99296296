package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
)

// marks is what a resource carries so that its deletion leaves nothing behind,
// even if the release's records go first.
type marks struct {
	finalizer bool
	inventory []manifest.Ref
}

func isOurFinalizer(name string) bool {
	return name == annotation.Finalizer || name == annotation.LegacyFinalizer
}

func hasFinalizer(resource *mirror.Object) bool {
	return slices.ContainsFunc(resource.Finalizers, isOurFinalizer)
}

// inventoryOf takes a damaged inventory for an empty one. The next pass writes it anew.
func inventoryOf(resource *mirror.Object) []manifest.Ref {
	var refs []manifest.Ref
	if text := resource.Annotations[annotation.Inventory]; text == "" || json.Unmarshal([]byte(text), &refs) != nil {
		return nil
	}
	return refs
}

// marksFor returns the marks that a revision needs, beside the inventory that is already there.
func (r *Reconciler) marksFor(owner manifest.Owner, controls annotation.Controls, revision *release.Revision, inventory []manifest.Ref) marks {
	for _, ref := range revision.Unreachable(owner) {
		if !slices.Contains(inventory, ref) {
			inventory = append(inventory, ref)
		}
	}
	needsOperator := len(inventory) > 0 || revision.HasDeleteHooks || controls.Orphan || controls.UninstallWait
	return marks{finalizer: r.watch.Finalizer == watches.Always || needsOperator, inventory: inventory}
}

func (m marks) areOn(resource *mirror.Object) bool {
	return m.finalizer == hasFinalizer(resource) && slices.Equal(m.inventory, inventoryOf(resource))
}

// prepare marks the resource before a revision creates anything. It only ever adds.
func (r *Reconciler) prepare(ctx context.Context, owner manifest.Owner, controls annotation.Controls, revision *release.Revision) error {
	resource, stream := r.resource(owner.NamespacedName)
	if resource == nil || resource.UID != owner.UID || resource.DeletionTimestamp != nil {
		return release.ErrStale
	}
	want := r.marksFor(owner, controls, revision, inventoryOf(resource))
	want.finalizer = want.finalizer || hasFinalizer(resource)
	return writeMarks(ctx, stream, resource, want)
}

func (p *pass) wantedMarks(inventory []manifest.Ref) marks {
	want := p.marksFor(p.owner, p.controls, p.memory.deployed, inventory)
	// A later revision may have needed the finalizer.
	want.finalizer = want.finalizer || hasFinalizer(p.resource) && !p.history.Latest().IsDeployed()
	return want
}

// hasFormerEntries reports whether the inventory lists objects of other revisions, and they have not been looked for yet.
func (p *pass) hasFormerEntries() bool {
	current := p.memory.deployed.Unreachable(p.owner)
	return p.history.Latest().IsDeployed() && p.memory.inventoryChecked != p.memory.deployed.Record &&
		slices.ContainsFunc(inventoryOf(p.resource), func(ref manifest.Ref) bool { return !slices.Contains(current, ref) })
}

func (p *pass) marksAreStale() bool {
	return !p.wantedMarks(inventoryOf(p.resource)).areOn(p.resource) || p.hasFormerEntries()
}

// refreshMarks also drops the entries of objects that are gone.
func (p *pass) refreshMarks(ctx context.Context) error {
	inventory := inventoryOf(p.resource)
	if p.hasFormerEntries() {
		var present []manifest.Ref
		for _, ref := range inventory {
			live, err := p.children.Find(ctx, ref)
			if err != nil && !apierrors.IsForbidden(err) {
				return err
			}
			if live != nil && p.owner.Marks(live) {
				present = append(present, ref)
			}
		}
		inventory = present
	}
	if err := writeMarks(ctx, p.stream, p.resource, p.wantedMarks(inventory)); err != nil {
		return err
	}
	p.memory.inventoryChecked = p.memory.deployed.Record
	return nil
}

func (p *pass) letGo(ctx context.Context) error {
	if err := writeMarks(ctx, p.stream, p.resource, marks{}); err != nil {
		return err
	}
	if !slices.ContainsFunc(p.resource.Finalizers, func(name string) bool { return !isOurFinalizer(name) }) {
		p.stream.Drop(p.resource.Namespace, p.resource.Name, p.resource.UID)
	}
	return nil
}

func writeMarks(ctx context.Context, stream resourceStream, resource *mirror.Object, want marks) error {
	if want.areOn(resource) {
		return nil
	}
	finalizers := slices.DeleteFunc(slices.Clone(resource.Finalizers), isOurFinalizer)
	if want.finalizer {
		finalizers = append(finalizers, annotation.Finalizer)
	}
	change := child.MetadataPatch{ResourceVersion: resource.ResourceVersion, Finalizers: &finalizers, Annotations: map[string]*string{annotation.Inventory: nil}}
	if len(want.inventory) > 0 {
		encoded, err := json.Marshal(want.inventory)
		if err != nil {
			return err
		}
		change.Annotations[annotation.Inventory] = new(string(encoded))
	}
	patch := change.Patch()
	_, err := stream.write(ctx, stream.request(http.MethodPatch, resource), string(patch.Type), patch.Data)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return release.ErrStale
	}
	if err != nil {
		return fmt.Errorf("update the resource's finalizer and inventory: %w", err)
	}
	return nil
}
