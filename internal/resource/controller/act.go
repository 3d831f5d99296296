package controller

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/release"
)

const (
	// workerPatience is how long a worker stays with an action that is slow without waiting on a hook.
	workerPatience = 10 * time.Second
	// maxStaleTries is how often in a row a step may find the cluster ahead of the mirrors before that counts as a failure.
	maxStaleTries = 8
)

// action is a step that runs on a goroutine of its own, so that it can give its worker back.
type action struct {
	step step
	// kind is empty for a step that is not one of Helm's actions.
	kind          release.Action
	circumstances string
	onlyLookups   bool
	started       time.Time
	cancel        context.CancelFunc

	// result is set before done is closed.
	result release.Result
	done   chan struct{}
}

func (p *pass) act(ctx context.Context, s step) error {
	logr.FromContextOrDiscard(ctx).V(1).Info("Taking a step", "step", s)
	switch s {
	case stepAbandon:
		p.memory.running.cancel()
		return p.stayWith(ctx, p.memory.running, nil)
	case stepRepair:
		return p.repair(ctx)
	case stepMark:
		return p.settle(ctx, &action{step: s, circumstances: p.circumstances, result: release.Result{Err: p.refreshMarks(ctx)}})
	case stepLetGo:
		return p.settle(ctx, &action{step: s, circumstances: p.circumstances, result: release.Result{Err: p.letGo(ctx)}})
	}
	// Records and children that vanish or lose their owner may be the first sign of a deletion.
	if s == stepTidy || s == stepDeploy && len(p.history) == 0 && p.memory.status.DeployedRelease != nil {
		if err := p.confirmAlive(ctx); err != nil {
			return err
		}
	}
	kind, work := p.workOf(s)
	return p.launch(ctx, &action{step: s, kind: kind, circumstances: p.circumstances, onlyLookups: p.onlyLookups, started: p.now}, work)
}

type work func(context.Context, release.Request) release.Result

// workOf takes from the pass all that the work needs, since it may outlast the pass.
func (p *pass) workOf(s step) (release.Action, work) {
	releases := p.releases
	switch s {
	case stepDeploy:
		return p.history.NextAction(), p.deployer(p.resource)
	case stepRollback:
		revision, cause := p.history.LatestNote().Undo, (*status.Problem)(nil)
		if p.facts.overdue {
			revision, cause = p.memory.lastHealthy, p.rollbackCause()
		}
		return release.Rollback, func(ctx context.Context, req release.Request) release.Result {
			return releases.Rollback(ctx, req, revision, cause)
		}
	case stepUninstall:
		inventory, isOurs := inventoryOf(p.resource), p.facts.ownership == release.Ours
		return release.Uninstall, func(ctx context.Context, req release.Request) release.Result {
			if !isOurs {
				req.History = nil
			}
			return releases.Uninstall(ctx, req, inventory)
		}
	case stepUnlock:
		dropHook := p.facts.hook == hookStuck
		return "", func(ctx context.Context, req release.Request) release.Result {
			return releases.Unlock(ctx, req, dropHook)
		}
	case stepAdopt:
		return "", releases.Adopt
	case stepOrphan:
		return "", releases.Orphan
	}
	return "", releases.Tidy
}

func (p *pass) launch(ctx context.Context, a *action, do work) error {
	r, key, owner, controls := p.Reconciler, keyOf(p.resource), p.owner, p.controls
	waiting := make(chan struct{}, 1)
	req := release.Request{
		Owner: owner, History: p.history, Controls: controls, Annotations: p.resource.Annotations, LastHealthy: p.memory.lastHealthy,
		Prepare: func(ctx context.Context, revision *release.Revision) error {
			return r.prepare(ctx, owner, controls, revision)
		},
		Waiting: func() {
			select {
			case waiting <- struct{}{}:
			default:
			}
		},
	}
	var actionCtx context.Context
	actionCtx, a.cancel = context.WithCancel(logr.NewContext(p.lifetime, logr.FromContextOrDiscard(ctx)))
	a.done, p.memory.running = make(chan struct{}), a
	go func() {
		defer r.enqueue(key, priorityChange)
		defer close(a.done)
		defer a.cancel()
		a.result.Err = release.Recovering(actionCtx, func() error {
			a.result = do(actionCtx, req)
			return a.result.Err
		})
	}()
	return p.stayWith(ctx, a, waiting)
}

// stayWith holds the worker until the action ends or has to wait. The end of an action always wakes its resource.
func (p *pass) stayWith(ctx context.Context, a *action, waiting <-chan struct{}) error {
	patience := time.NewTimer(workerPatience)
	defer patience.Stop()
	select {
	case <-a.done:
	case <-waiting:
	case <-patience.C:
		if waiting == nil {
			return release.ErrStale
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// collect takes in the result of an action that has ended.
func (p *pass) collect(ctx context.Context) error {
	a := p.memory.running
	if a == nil {
		return nil
	}
	select {
	case <-a.done:
		p.memory.running = nil
		return p.settle(ctx, a)
	default:
		return nil
	}
}

// settle remembers how a step ended. It returns ErrStale if the step should just be planned again.
func (p *pass) settle(ctx context.Context, a *action) error {
	m, err := p.memory, a.result.Err
	if errors.Is(err, context.Canceled) {
		return nil
	}
	if errors.Is(err, release.ErrStale) && m.staleTries < maxStaleTries {
		m.staleTries++
		return err
	}
	m.staleTries = 0
	if a.step == stepDeploy {
		m.lookups = lookup.Memo{}
	}
	if a.kind != "" && (err != nil || a.result.Deployed != nil || a.kind == release.Uninstall) {
		p.metrics.Acted(string(a.kind), time.Since(a.started), err)
	}
	if err != nil {
		failed := m.setbacks[a.step].after(status.ProblemOf(err), time.Now())
		failed.circumstances, failed.reads, failed.apis = a.circumstances, a.result.Reads, a.result.APIs
		m.setbacks[a.step] = failed
		logr.FromContextOrDiscard(ctx).Error(failed.problem, "A step failed", "step", a.step, "reason", failed.problem.Reason, "failures", failed.count)
		return nil
	}
	delete(m.setbacks, a.step)
	m.cleanedUp = m.cleanedUp || a.step == stepUninstall || a.step == stepOrphan
	if a.result.Deployed != nil {
		m.setDeployed(a.result.Deployed)
		if a.onlyLookups {
			m.churn.record("", "", time.Now())
		}
		p.announceDeployed(ctx, a.kind, a.result.Deployed)
	}
	return nil
}
