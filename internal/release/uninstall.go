package release

import (
	"context"
	"errors"
	"slices"

	pluginannotation "github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"helm.sh/helm/v3/pkg/action"

	"example.com/webapp-operator/internal/digest"
	"example.com/webapp-operator/internal/manifest"
)

// Uninstall deletes the release, if any of it is left, and the objects of the
// inventory. The records go last, so that an interrupted uninstall can resume.
func (c *Client) Uninstall(ctx context.Context, req Request, inventory []manifest.Ref) Result {
	r := c.newRun(ctx, req)
	return Result{Err: r.do(func() error {
		// Without a manifest, the garbage collector and the inventory still reach everything.
		if err := r.uninstall(); err != nil && !errors.Is(err, errDamaged) {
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
	_, err := uninstall.Run(r.Owner.Release.Name)
	return r.cause(err)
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

// Orphan cuts the release and its objects loose, so that they outlive the resource.
func (c *Client) Orphan(ctx context.Context, req Request) Result {
	req.Owner.Orphan = true
	r := c.newRun(ctx, req)
	return Result{Err: r.do(func() error {
		// Every revision counts: a rollback keeps the claims of the one it undid.
		seen := map[manifest.ID]bool{}
		for _, record := range r.History {
			revision, err := r.load(record)
			if err != nil {
				return err
			}
			for _, obj := range slices.Concat(revision.Objects, revision.Hooks) {
				if err := r.disownOnce(obj.Ref, seen); err != nil {
					return err
				}
			}
		}
		return r.claim()
	})}
}

func (r *run) disownOnce(ref manifest.Ref, seen map[manifest.ID]bool) error {
	if seen[ref.ID()] || ref.Name == "" {
		return nil
	}
	seen[ref.ID()] = true
	live, err := r.client.Children.Get(r.ctx, ref)
	if err != nil || live == nil {
		return err
	}
	return r.applier.disown(r.ctx, ref, live)
}
