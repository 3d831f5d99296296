package controller

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/health"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/metrics"
	"example.com/webapp-operator/internal/resource/plan"
)

const (
	// workerPatience is how long a worker stays with a step that is slow without waiting on a hook.
	workerPatience = 10 * time.Second
	// maxStaleTries is how often in a row a step may find the cluster ahead of the mirrors before that counts as a failure.
	maxStaleTries = 8
)

// actor takes the step that was decided.
type actor struct {
	// lifetime is that of the steps, which outlast a pass.
	lifetime   context.Context
	watch      *watches.Watch
	schemas    crd.Schemas
	clock      clock.Clock
	releases   *release.Client
	finalizers finalizers
	repairer   repairer
	events     events
	metrics    metrics.Kind
	wake       func(types.NamespacedName)
	inFlight   *stepsInFlight
}

// runningStep is a step on a goroutine of its own, so that it can give its worker back. A resource has at most one.
type runningStep struct {
	step plan.Step
	// action is empty for a step that is not one of Helm's actions.
	action record.Action
	// isRepeat is whether the same inputs have failed before, and isChurn whether only the cluster has changed.
	isRepeat, isChurn bool
	fingerprint       string
	apis              *discovery.Snapshot
	started           time.Time
	cancel            context.CancelFunc
	rendering         atomic.Bool

	// result is set before done is closed.
	result release.Result
	done   chan struct{}
}

// work is a call of package release. It may outlast the pass, and so must not touch the cache.
type work func(context.Context, release.Request) release.Result

func (a *actor) act(ctx context.Context, s subject, seen *observed, d plan.Decision) error {
	run := &runningStep{step: d.Step, fingerprint: s.fingerprint, apis: a.releases.Children.APIs.Snapshot(), started: s.now}
	switch d.Step {
	case plan.Cancel:
		s.cache.running.cancel()
		return a.stayWith(ctx, s.cache.running, nil)
	case plan.Repair:
		return a.repairer.repair(ctx, s, seen.history, d.Drifted)
	case plan.UpdateFinalizer:
		run.result.Err = a.finalizers.update(ctx, s, seen.history)
		return a.conclude(ctx, s, run)
	case plan.RemoveFinalizer:
		run.result.Err = removeFinalizer(ctx, s)
		return a.conclude(ctx, s, run)
	}
	// Records that vanish or lose their owner may be the first sign of a deletion.
	if d.Step == plan.Compact || d.Step == plan.Deploy && len(seen.history) == 0 && s.cache.written.DeployedRelease != nil {
		if err := s.stream.confirmAlive(ctx, s.resource); err != nil {
			return err
		}
	}
	note := seen.history.LatestNote()
	run.isRepeat, run.isChurn = note != nil && note.Retries > 0, seen.Release.Change == plan.ClusterChanged || s.cache.retriedEarly
	var do work
	run.action, do = a.workOf(s, seen, d)
	return a.launch(ctx, s, run, a.requestOf(s, seen), do)
}

func (a *actor) requestOf(s subject, seen *observed) release.Request {
	req := release.Request{Desired: s.desired, Resource: s.resource, History: seen.history, LastHealthy: s.cache.lastHealthy}
	if s.cache.deployed != nil {
		req.Parsed = s.cache.deployed.Objects
	}
	if shown := s.cache.written; shown.ObservedGeneration == s.resource.Generation {
		req.SpecWasHeld = record.Holds(&status.Problem{Reason: status.Reason(shown.Ready().Reason)})
	}
	if seen.Resource.Deleting {
		// Writing a record must not give it its owner reference back, and a deletion takes over nothing that was not ours.
		req.Identity.Orphan, req.Controls.Adopt = seen.Resource.Orphan, false
	}
	req.Prepare = func(ctx context.Context, revision *record.Revision) error {
		return a.finalizers.prepare(ctx, req.Desired, revision)
	}
	return req
}

func (a *actor) workOf(s subject, seen *observed, d plan.Decision) (record.Action, work) {
	releases, shown := a.releases, s.cache.written.DeployedRelease
	switch d.Step {
	case plan.Deploy:
		return seen.history.NextAction(), releases.Deploy
	case plan.Rollback:
		undo := release.Undo{Revision: d.Target, Cause: d.Cause}
		if i := slices.IndexFunc(seen.Children.Rollout.Crashes, func(crash health.Crash) bool { return crash.Keepable }); i >= 0 {
			undo.Crash = &seen.Children.Rollout.Crashes[i]
		}
		return record.Rollback, func(ctx context.Context, req release.Request) release.Result {
			return releases.Rollback(ctx, req, undo)
		}
	case plan.Advance, plan.Protect:
		return "", canaryWork(releases, s, d)
	case plan.Promote:
		return record.Upgrade, canaryWork(releases, s, d)
	case plan.RemoveStray:
		primary := s.cache.primary
		return "", func(ctx context.Context, req release.Request) release.Result {
			return releases.RemoveStrayCanary(ctx, req, primary)
		}
	case plan.Finish:
		return "", releases.Finish
	case plan.Conclude:
		return "", func(ctx context.Context, req release.Request) release.Result {
			return releases.Conclude(ctx, req, seen.Release.Hook.State == plan.HookStuck)
		}
	case plan.Scale:
		return record.Upgrade, releases.Scale
	case plan.Restart:
		return "", restartWork(releases, s, seen.isOurs)
	case plan.Recall:
		return "", recallWork(releases, a.watch, a.schemas, s, seen.isOurs)
	case plan.Uninstall:
		deletion := a.deletionOf(s, shown)
		return record.Uninstall, func(ctx context.Context, req release.Request) release.Result {
			if !seen.isOurs {
				req.History = nil
			}
			return releases.Uninstall(ctx, req, deletion)
		}
	case plan.Unlock:
		return "", func(ctx context.Context, req release.Request) release.Result {
			return releases.Unlock(ctx, req, seen.Release.Hook.State == plan.HookStuck)
		}
	case plan.Adopt:
		return "", func(ctx context.Context, req release.Request) release.Result {
			return releases.Adopt(ctx, req, shown != nil && shown.Name == req.Identity.Release.Name)
		}
	case plan.Resume:
		return "", releases.Resume
	case plan.Amend:
		return "", func(ctx context.Context, req release.Request) release.Result {
			return releases.Amend(ctx, req, seen.amended)
		}
	case plan.RecoverNote:
		return "", releases.RecoverNote
	case plan.Compact:
		return "", releases.Compact
	case plan.Disown:
		if !s.desired.Controls.Orphan {
			return "", func(ctx context.Context, req release.Request) release.Result {
				return releases.Disown(ctx, req, seen.referenced)
			}
		}
	}
	return "", func(ctx context.Context, req release.Request) release.Result {
		return releases.Orphan(ctx, req, d.Step == plan.Orphan)
	}
}

func (a *actor) deletionOf(s subject, shown *status.Release) release.Deletion {
	owner := s.desired.Identity
	deletion := release.Deletion{
		Inventory:     inventoryOf(s.resource),
		Spare:         s.cache.spare,
		Foreground:    slices.Contains(s.resource.Finalizers, metav1.FinalizerDeleteDependents),
		HooksDone:     s.resource.Annotations[annotation.Uninstalled] == string(owner.UID),
		MarkHooksDone: func(ctx context.Context) error { return markUninstalled(ctx, s.stream, s.resource) },
	}
	if shown != nil {
		deletion.Deployed = max(shown.Revision, 1) // The SDK's status has no revision.
	}
	return deletion
}

// launch starts a step, and stays with it for as long as that is worth a worker.
func (a *actor) launch(ctx context.Context, s subject, run *runningStep, req release.Request, do work) error {
	key, waiting := keyOf(s.resource), make(chan struct{}, 1)
	req.Rendering = &run.rendering
	req.OnWait = func() {
		select {
		case waiting <- struct{}{}:
		default:
		}
	}
	var stepCtx context.Context
	stepCtx, run.cancel = context.WithCancel(logr.NewContext(a.lifetime, logr.FromContextOrDiscard(ctx)))
	run.done, s.cache.running = make(chan struct{}), run
	steps := a.inFlight.of(s.resource.DeletionTimestamp != nil)
	steps.add(key.Namespace, 1)
	a.inFlight.goroutines.Go(func() {
		defer a.wake(key)
		defer steps.add(key.Namespace, -1)
		defer close(run.done)
		defer run.cancel()
		run.result.Err = release.Recovering(stepCtx, func() error {
			run.result = do(stepCtx, req)
			return run.result.Err
		})
	})
	return a.stayWith(ctx, run, waiting)
}

// stayWith holds the worker until the step ends or has to wait. The end of a step always wakes its resource.
func (a *actor) stayWith(ctx context.Context, run *runningStep, waiting <-chan struct{}) error {
	patience := a.clock.NewTimer(workerPatience)
	defer patience.Stop()
	select {
	case <-run.done:
	case <-waiting:
	case <-patience.C():
		if waiting == nil {
			return record.ErrStale
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// collect takes in the result of a step that has ended.
func (a *actor) collect(ctx context.Context, s subject) error {
	run := s.cache.running
	if run == nil {
		return nil
	}
	select {
	case <-run.done:
		s.cache.running = nil
		return a.conclude(ctx, s, run)
	default:
		return nil
	}
}

// conclude remembers and tells how a step ended. It returns record.ErrStale if the step should just be decided again.
func (a *actor) conclude(ctx context.Context, s subject, run *runningStep) error {
	c, result, now := s.cache, run.result, a.clock.Now()
	for _, notice := range result.Notices {
		a.events.warn(s, notice.Reason, notice.Message)
		if s.resource.DeletionTimestamp != nil {
			// A namespace that is being deleted takes no event.
			logr.FromContextOrDiscard(ctx).Info("The deletion is incomplete", "reason", notice.Reason, "message", notice.Message)
		}
	}
	if errors.Is(result.Err, context.Canceled) {
		return nil
	}
	if errors.Is(result.Err, mirror.ErrBehind) {
		return result.Err
	}
	if errors.Is(result.Err, record.ErrStale) && c.staleTries < maxStaleTries {
		c.staleTries++
		return result.Err
	}
	c.staleTries = 0
	if run.step == plan.Deploy {
		c.lookups, c.retriedEarly = lookup.Memo{}, false
		if run.isChurn && (result.Err != nil || result.Deployed != nil) {
			c.churn = c.churn.After(now)
		}
	}
	if run.action != "" && (result.Err != nil || result.Deployed != nil || run.action == record.Uninstall) {
		a.metrics.Acted(string(run.action), now.Sub(run.started), result.Err)
	}
	if result.Err != nil {
		failed := retry{c.retries[run.step].After(status.ProblemOf(result.Err), now), run.fingerprint, result.Reads, result.Asked, run.apis}
		c.retries[run.step] = failed
		logr.FromContextOrDiscard(ctx).Error(failed.Problem, "A step failed", "step", run.step, "reason", failed.Problem.Reason, "failures", failed.Failures)
		return nil
	}
	delete(c.retries, run.step)
	c.uninstalled = c.uninstalled || run.step == plan.Uninstall || run.step == plan.Orphan
	// A child that is not mirrored may have been written to.
	for _, cached := range c.children {
		cached.hasRead = cached.hasRead && run.step != plan.Disown && run.step != plan.Uninstall
	}
	a.concludeCanary(s, result)
	if result.Reloaded != nil {
		c.setDeployed(result.Reloaded, a.watch.StatusManifest)
	}
	if result.Deployed != nil {
		c.setDeployed(result.Deployed, a.watch.StatusManifest)
		if run.action == record.Rollback {
			a.metrics.RolledBack()
		}
		logr.FromContextOrDiscard(ctx).Info("Deployed a revision", "step", run.step, "action", run.action, "revision", result.Deployed.Number)
		a.events.deployed(s, run, result.Deployed.Revision)
	}
	return nil
}
