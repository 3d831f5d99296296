package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/canary"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/release/record"
)

// sequence makes one new revision. Its target has been rendered or, for a rollback, read from the history.
type sequence struct {
	*action
	target   content
	note     *record.Note
	controls annotation.ActionControls
	// underway and complete describe the revision in helm history.
	underway, complete string
	objects            *apply.Applier
	hooks              *hook.Runner
	// beforeApply, if set, is the last chance to save something of the version that is to go.
	beforeApply func(context.Context)
	// canary, if set, has to pass between the pre- hooks and the objects.
	canary *canary.State
	// wroteObjects is whether the pre- hooks are behind.
	wroteObjects bool
}

func (a *action) newSequence(target content, note *record.Note, change apply.Change) *sequence {
	objects := a.applier(change)
	return &sequence{action: a, target: target, note: note, objects: objects, hooks: a.hookRunner(objects, target.body, note)}
}

// run is the order of work of an install, an upgrade and a rollback.
func (s *sequence) run(ctx context.Context) error {
	// Until the record exists, a refusal leaves no trace.
	checkAgain, err := s.preflight(ctx)
	if err != nil {
		return err
	}
	if err := s.recordPending(ctx); err != nil {
		return err
	}

	s.runCode(ctx, s.client.Code.Before)
	err = s.runHooks(ctx, s.note.Action.Before())
	if err == nil && checkAgain {
		_, err = s.objects.DryRun(ctx, false)
	}
	switch {
	case err != nil:
		return s.fail(ctx, err)
	case s.canary != nil:
		return s.beginCanary(ctx)
	}
	return s.finish(ctx)
}

// finish is the rest of the sequence, which a canary puts off until it has passed.
func (s *sequence) finish(ctx context.Context) error {
	err := s.apply(ctx)
	// Under a watch that waits, Finish runs these.
	if err == nil && !s.client.Wait {
		err = s.runHooks(ctx, s.note.Action.After())
	}
	if err != nil {
		return s.fail(ctx, err)
	}
	return s.recordSuccess(ctx)
}

func (s *sequence) fail(ctx context.Context, cause error) error {
	_ = s.recordFailure(ctx, cause) // The revision then stays locked, and is resumed as if after a crash.
	return cause
}

// preflight refuses a target that cannot be applied. It reports whether the dry run is to be made again after the hooks.
func (s *sequence) preflight(ctx context.Context) (checkAgain bool, err error) {
	if err := s.objects.FindConflict(ctx); err != nil {
		return false, err
	}
	// A first install has nothing to protect, and is spared the dry run. Force is the way past a check that is wrong.
	if len(s.History) > 0 && !s.objects.Force {
		hooksToCome := !s.controls.DisableHooks && s.hooks.MayChangeCluster(s.note.Action.Before())
		if checkAgain, err = s.objects.DryRun(ctx, hooksToCome); err != nil {
			return false, err
		}
	}
	if s.canary, err = s.planCanary(ctx); err != nil {
		return false, err
	}
	return checkAgain, s.Prepare(ctx, s.target.Revision)
}

// recordPending creates the record, which is also the release's lock.
func (s *sequence) recordPending(ctx context.Context) (err error) {
	var before *record.Body
	s.target.Number = 1
	if latest := s.History.Latest(); latest != nil {
		s.target.Number += latest.Revision
		if before, err = s.store.Load(ctx, latest); err != nil {
			return err
		}
	}
	s.target.body.Begin(s.note.Action, s.target.Number, before, s.underway, s.client.Clock.Now())
	if deploy := &s.note.Deploy; deploy.Revision == 0 {
		deploy.Revision, deploy.Started, deploy.Image = s.target.Number, s.target.body.Started(), s.target.Image(s.Identity.Release.Name)
	}
	// With no hook to wait for, this write can also say that the objects are next.
	s.note.Touched = s.canary == nil && (s.controls.DisableHooks || len(s.target.HooksFor(s.note.Action.Before())) == 0)
	return s.save(ctx)
}

func (s *sequence) save(ctx context.Context) error { return s.store.Save(ctx, s.target.body, s.note) }

func (s *sequence) runHooks(ctx context.Context, event record.Event) error {
	if s.controls.DisableHooks {
		return nil
	}
	return s.hooks.Run(ctx, event)
}

// apply first notes that the objects are being written to, so that whatever follows a crash cleans up after this revision too.
func (s *sequence) apply(ctx context.Context) error {
	s.wroteObjects = true
	if !s.note.Touched {
		s.note.Touched = true
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	if s.beforeApply != nil {
		s.beforeApply(ctx)
	}
	expiring, err := s.objects.Apply(ctx)
	s.note.Expiring = expiringJobs(s.target.Objects, s.History.LatestNote(), expiring)
	return err
}

// expiringJobs returns the Jobs that were just seen with a TTL, or were known to have one and are still wanted.
func expiringJobs(objects []manifest.Object, last *record.Note, seen []string) (names []string) {
	if last != nil {
		seen = slices.Concat(seen, last.Expiring)
	}
	for _, obj := range objects {
		if obj.Is("batch", "Job") && slices.Contains(seen, obj.Name) {
			names = append(names, obj.Name)
		}
	}
	return names
}

// recordSuccess marks the revision as deployed, and only then supersedes the one before. In Helm's order, a crash would leave none deployed.
func (s *sequence) recordSuccess(ctx context.Context) error {
	s.target.body.SetStatus(record.Deployed, cmp.Or(s.controls.Description, s.complete))
	s.note.Finished, s.note.Undo = s.client.Clock.Now().UTC(), 0
	if s.note.Action == record.Rollback && s.target.HasHooksFor(record.Rollback) {
		// These hooks have undone what those of the attempt did, so a retry starts from the beginning.
		s.note.Attempt, s.note.DoneHooks = "", nil
	}
	s.deferHooks()
	if err := s.save(ctx); err != nil {
		return err
	}
	s.target.Record, s.target.Scale = s.store.History().Latest().UID, s.note.Scale
	s.result.Deployed = s.target.loaded()
	s.runCode(ctx, s.client.Code.After)
	_ = s.compact(ctx) // What is left shows in the history, and a later pass does and reports it.
	return nil
}

// recordFailure marks the revision as failed, unless a hook may still be running.
func (s *sequence) recordFailure(ctx context.Context, cause error) error {
	if errors.Is(cause, record.ErrStale) || errors.Is(cause, mirror.ErrBehind) || s.note.Hook != nil && !child.IsFinal(cause) {
		return cause
	}
	problem := s.problemOf(cause)
	switch deployed := s.History.Deployed(); {
	case s.note.Action != record.Rollback:
		s.note.Failure, s.note.Quota = problem, s.client.refusingQuota(ctx, s.Identity.Release.Namespace, cause)
		// If trying again may help soon, that is the shorter way than going back.
		if deployed != nil && s.wroteObjects && child.IsFinal(cause) && s.client.AutoRollback {
			s.note.Undo = deployed.Revision
			// A version that has not passed its deferred hooks would come back without them, and be trusted.
			if deployed.Note != nil && len(deployed.Note.Deferred) > 0 {
				s.note.Undo = cmp.Or(s.History.Revision(s.LastHealthy), &record.Record{}).Revision
			}
		}
	case !s.note.Held() || record.Holds(problem):
		// Inputs that will be tried again anyway need no second rollback, and a failed hook gets none.
		failure := *s.note.Failure
		failure.Message = fmt.Sprintf("%s. The rollback failed: %s", failure.Message, problem.Message)
		s.note.Failure, s.note.Undo = &failure, 0
	}
	s.note.Hook = nil
	s.target.body.SetStatus(record.Failed, s.describeFailure(problem))
	if err := s.save(ctx); err != nil {
		return err
	}
	s.hooks.CleanUp(ctx)
	return nil
}

// describeFailure begins as Helm's description of a failed revision does.
func (s *sequence) describeFailure(problem *status.Problem) string {
	event := s.note.Action.Before()
	if s.wroteObjects {
		event = s.note.Action.After()
	}
	action, stage := "Rollback", fmt.Sprintf("%s hooks failed: ", event)
	switch s.note.Action {
	case record.Install:
		action, stage = "Release", fmt.Sprintf("failed %s: ", event)
	case record.Upgrade:
		action = "Upgrade"
	}
	if problem.Reason != status.HookFailed {
		stage = ""
	}
	return fmt.Sprintf("%s %q failed: %s%s", action, s.Identity.Release.Name, stage, problem.Message)
}
