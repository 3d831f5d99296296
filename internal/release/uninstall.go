package release

import (
	"context"
	"errors"
	"slices"

	pluginannotation "github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Uninstall deletes the release, if any of it is left, and the objects of the
// inventory. The records go last, so that an interrupted uninstall can resume.
func (c *Client) Uninstall(ctx context.Context, req Request, inventory []manifest.Ref) Result {
	r := c.newRun(ctx, req)
	return Result{Err: r.do(func() error {
		if orphaned, err := r.wasOrphaned(); orphaned || err != nil {
			return err
		}
		// Without a manifest, the garbage collector and the inventory still reach everything.
		if err := ignoreDamage(r.uninstall()); err != nil {
			return err
		}
		if err := r.sweep(inventory); err != nil {
			return err
		}
		for _, record := range slices.Clone(r.store.history) {
			if err := r.store.delete(ctx, record); err != nil {
				return err
			}
		}
		return nil
	})}
}

// wasOrphaned tells a deletion with --cascade=orphan from a release that the helm
// CLI wrote last. Either leaves the records without their owner, but only the first the objects.
func (r *run) wasOrphaned() (bool, error) {
	latest := r.History.Latest()
	if latest == nil || slices.ContainsFunc(r.History, func(record *Record) bool { return r.Owner.IsReferencedBy(record) }) {
		return false, nil
	}
	revision, err := r.load(latest)
	if err != nil {
		return true, ignoreDamage(err)
	}
	for _, obj := range revision.Objects {
		if live, err := r.client.Children.Get(r.ctx, obj.Ref); err != nil || live != nil && r.Owner.IsReferencedBy(live) {
			return false, err
		}
	}
	return true, nil
}

func ignoreDamage(err error) error {
	if errors.Is(err, errDamaged) {
		return nil
	}
	return err
}

func (r *run) uninstall() error {
	latest := r.History.Latest()
	if latest == nil {
		return nil
	}
	if err := r.loadApplied(); err != nil {
		return err
	}
	r.release = r.store.bodies[latest.Revision]
	r.noteUninstall(latest.Note)

	uninstall := action.NewUninstall(r.helmConfig())
	uninstall.Wait = r.Controls.UninstallWait
	for _, option := range pluginannotation.DefaultUninstallAnnotations {
		if value, ok := r.Annotations[option.Name()]; ok {
			if err := option.UninstallOption(value)(uninstall); err != nil {
				return err
			}
		}
	}
	if _, err := uninstall.Run(r.Owner.Release.Name); err != nil {
		return r.cause(err)
	}
	return r.pruneBefore(latest)
}

// pruneBefore deletes what an unfinished upgrade had yet to. Helm knows only of the latest revision's objects.
func (r *run) pruneBefore(latest *Record) error {
	revision, err := r.load(latest)
	if err != nil {
		return err
	}
	r.applier.target = revision.Objects
	// What came before the last completed upgrade has been pruned, and its kinds may be forbidden by now.
	if done := r.History.last(func(old *Record) bool { return old.Status == helmrelease.StatusSuperseded }); done != nil {
		r.applier.applied = slices.DeleteFunc(r.applier.applied, func(old *Revision) bool { return old.Number <= done.Revision })
	}
	return r.applier.prune(r.ctx)
}

func (r *run) noteUninstall(last *Note) {
	if last != nil {
		r.note = *last
	}
	if attempt := digest.Of(string(r.Owner.UID), string(Uninstall), r.Controls.RetryAt); r.note.Attempt != attempt {
		r.note.Attempt, r.note.DoneHooks = attempt, nil
	}
	r.note.Action, r.note.Hook = Uninstall, nil
}

func (r *run) deleteChild(obj manifest.Object) error {
	deleted, err := r.applier.remove(r.ctx, obj)
	r.hooks.deleted[obj.ID()] = deleted
	return err
}

// sweep deletes what the garbage collector cannot reach. Anyone who can edit the
// resource can edit its inventory, so each object has to name the resource too.
func (r *run) sweep(inventory []manifest.Ref) error {
	for _, ref := range inventory {
		live, err := r.client.Children.Get(r.ctx, ref)
		if err == nil && live != nil && r.Owner.Marks(live) && !manifest.Kept(live) {
			err = r.client.Children.Delete(r.ctx, ref, live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
