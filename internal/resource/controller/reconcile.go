package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/webapp-operator/internal/release"
)

const (
	// maxSteps bounds a pass, so that one resource cannot keep a worker.
	maxSteps = 8
	// staleRetry is how long to wait for a mirror to catch up, should no event come.
	staleRetry = 250 * time.Millisecond
)

// Reconcile makes one pass over a resource.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	wake, err := r.converge(ctx, req.NamespacedName)
	switch {
	case ctx.Err() != nil:
		return reconcile.Result{}, nil
	case errors.Is(err, release.ErrStale):
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	case err != nil || wake.IsZero():
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(wake), time.Millisecond), Priority: new(priorityChange)}, nil
}

// converge takes steps until none is left. It returns when to look again, if ever.
func (r *Reconciler) converge(ctx context.Context, key types.NamespacedName) (wake time.Time, err error) {
	for steps := 0; ; steps++ {
		resource, stream := r.resource(key)
		if resource == nil {
			r.forget(key)
			return time.Time{}, r.sweepVanished(ctx, key, stream)
		}
		p := r.newPass(resource, stream)
		if err := p.collect(ctx); err != nil {
			return time.Time{}, err
		}
		if err := p.observe(ctx); err != nil {
			return time.Time{}, p.reportUnobservable(ctx, err)
		}
		next := plan(p.facts)
		if next != stepRest && steps == maxSteps {
			p.wakeAt(p.now.Add(staleRetry))
			next = stepRest
		}
		if next == stepRest {
			return p.wake, p.report(ctx)
		}
		if err := p.act(ctx, next); err != nil {
			return time.Time{}, err
		}
	}
}
