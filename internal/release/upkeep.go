package release

import (
	"context"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Unlock marks a revision that nobody is working on as failed, so that Helm accepts the next action.
// With dropHook it first deletes the hook that the revision was waiting for, lest it start later.
func (c *Client) Unlock(ctx context.Context, req Request, dropHook bool) Result {
	r := c.newRun(ctx, req)
	return Result{Err: r.do(func() error {
		latest := r.History.Latest()
		rel, err := r.store.load(ctx, latest)
		if err != nil {
			return err
		}
		var note *Note
		if latest.Note != nil {
			r.note, note = *latest.Note, &r.note
			if err := r.concludeHook(dropHook); err != nil {
				return err
			}
		}
		rel.SetStatus(helmrelease.StatusFailed, "Interrupted while "+latest.Status.String())
		return r.store.save(ctx, rel, note)
	})}
}

// concludeHook notes how the hook of an interrupted attempt ended, for the next render may give it another name.
func (r *run) concludeHook(drop bool) error {
	hook := r.note.Hook
	if hook == nil {
		return nil
	}
	r.note.Hook, r.hooks.after = nil, strings.HasPrefix(hook.Key, afterPrefix)
	live, err := r.client.Children.Get(r.ctx, hook.Ref)
	if err != nil || live == nil || live.GetAnnotations()[annotation.Attempt] != r.stamp() {
		return err
	}
	if drop {
		return r.client.Children.Delete(r.ctx, hook.Ref, live)
	}
	switch err := r.awaitCompletion(hook.Ref, live); {
	case err == nil:
		r.note.DoneHooks = append(slices.Clone(r.note.DoneHooks), hook.Key)
	case !isFinal(err):
		return err
	case r.note.Action == Install || r.note.Action == Upgrade:
		r.noteFailure(err)
	}
	return nil
}

// Adopt makes a release that belongs to no resource the owner's, if it is of the watch's chart.
func (c *Client) Adopt(ctx context.Context, req Request) Result {
	r := c.newRun(ctx, req)
	return Result{Err: r.do(func() error {
		latest := r.History.Latest()
		if other := manifest.DescribeOwner(latest); other != "" {
			return status.Failing(status.NameConflict, "Helm release %s belongs to %s, so %s cannot take it over", req.Owner.Release.Name, other, annotation.Adopt)
		}
		rel, err := r.store.load(ctx, latest)
		if err != nil {
			return err
		}
		if rel.Chart.Name() != req.Owner.Chart {
			return status.Failing(status.NameConflict, "Helm release %s is of chart %s, not %s, so %s cannot take it over",
				rel.Name, rel.Chart.Name(), req.Owner.Chart, annotation.Adopt)
		}
		return r.claim()
	})}
}

// Tidy prunes the history, leaves one revision deployed, and marks every record as the owner's.
func (c *Client) Tidy(ctx context.Context, req Request) Result {
	r := c.newRun(ctx, req)
	return Result{Err: r.do(r.tidy)}
}

func (r *run) tidy() error {
	for _, record := range r.store.history.surplus(r.client.Watch.MaxHistory, r.LastHealthy) {
		if err := r.store.delete(r.ctx, record); err != nil {
			return err
		}
	}
	newest := r.store.history.Deployed()
	for _, record := range slices.Clone(r.store.history) {
		if record.IsDeployed() && record != newest {
			if err := r.store.rewrite(r.ctx, record, helmrelease.StatusSuperseded); err != nil {
				return err
			}
		}
	}
	return r.claim()
}

func (r *run) claim() error {
	for _, record := range slices.Backward(slices.Clone(r.store.history)) {
		if !record.isClaimedBy(r.Owner) {
			if err := r.store.rewrite(r.ctx, record, record.Status); err != nil {
				return err
			}
		}
	}
	return nil
}
