package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/release/record"
)

// A watch can have post- hooks and tests wait until the children are healthy. The sequence does not wait with them: it
// deploys the revision, and notes these as deferred. So the release is not locked while its pods start, and is
// repaired, scaled, replaced or rolled back as any other. Finish is the rest of the sequence.

// Finish runs the deferred hooks of the latest revision, which is deployed. If one fails, the revision is held.
func (c *Client) Finish(ctx context.Context, req Request) Result {
	return c.finishing(ctx, req, func(hooks *hook.Runner) error {
		for len(hooks.Note.Deferred) > 0 {
			if err := hooks.Run(ctx, hooks.Note.Deferred[0]); err != nil {
				return err
			}
			hooks.Note.Deferred = hooks.Note.Deferred[1:]
		}
		if hooks.Note.Action == record.Rollback {
			hooks.Note.Attempt, hooks.Note.DoneHooks = "", nil // A retry starts from the beginning.
		}
		return nil
	})
}

// Conclude sees a deferred hook that is running to its end or, with drop, deletes it. It starts no other.
func (c *Client) Conclude(ctx context.Context, req Request, drop bool) Result {
	return c.finishing(ctx, req, func(hooks *hook.Runner) error { return hooks.Conclude(ctx, drop) })
}

// finishing runs work on the latest revision's hooks, and stores how that ended.
func (c *Client) finishing(ctx context.Context, req Request, work func(*hook.Runner) error) Result {
	return c.do(ctx, req, func(a *action) error {
		latest := a.History.Latest()
		if _, err := findCopies(ctx, a, latest); err != nil {
			return err
		}
		deployed, err := a.load(ctx, latest)
		if err == nil && slices.Contains(latest.Note.Deferred, record.Test) {
			err = deployed.body.AddTestsTo(deployed.Revision, a.client.Children.APIs.Snapshot().IsClusterScoped)
		}
		if err == nil {
			err = a.Prepare(ctx, deployed.Revision)
		}
		if err != nil {
			return err
		}
		note := new(*latest.Note)
		hooks := a.hookRunner(a.applier(apply.Change{Target: deployed.Revision}), deployed.body, note)
		cause := work(hooks)
		if problem, ok := errors.AsType[*status.Problem](cause); ok && record.Holds(problem) {
			cause = a.noteDeferredFailure(note, a.problemOf(cause))
		} else if child.IsFinal(cause) {
			note.Hook = nil // It was refused, and is tried again. Until then nothing has to wait for it.
		} else if cause != nil {
			return cause
		}
		if err := hooks.Save(ctx); err != nil {
			return err
		}
		hooks.CleanUp(ctx)
		return cause
	})
}

// noteDeferredFailure holds the revision, and has an upgrade rolled back if there is a version to go to. It returns the failure.
func (a *action) noteDeferredFailure(note *record.Note, failure *status.Problem) error {
	note.Hook = nil
	if note.Action == record.Rollback {
		cause := *note.Failure
		cause.Message = fmt.Sprintf("%s. A hook of the rollback failed: %s", cause.Message, failure.Message)
		note.Failure, note.Deferred = &cause, nil
		return failure
	}
	if healthy := a.History.Revision(a.LastHealthy); healthy != nil && healthy.Deploy().Revision != note.Deploy.Revision && a.client.AutoRollback {
		note.Undo = healthy.Revision
		failure.Message = strings.Replace(failure.Message, record.HowToRetry, fmt.Sprintf("It is undone by a rollback to revision %d. %s", note.Undo, record.HowToRetry), 1)
	}
	note.Failure, note.RetryAt = failure, a.Controls.RetryAt
	return failure
}

// deferHooks notes the events whose hooks are to run once the target's objects are healthy.
func (s *sequence) deferHooks() {
	if s.controls.DisableHooks {
		return
	}
	var events []record.Event
	// A first version that never got so far leaves the rest of its post-install hooks to the one that does.
	if done, isOwed := s.History.OwedPostInstall(); isOwed {
		events, s.note.DoneHooks = []record.Event{record.Install.After()}, slices.Concat(s.note.DoneHooks, done)
	}
	if s.client.Wait {
		events = append(events, s.note.Action.After())
	}
	s.note.Deferred = slices.DeleteFunc(events, func(event record.Event) bool { return len(s.target.HooksFor(event)) == 0 })
	if s.client.Test && s.note.Action != record.Rollback && s.target.body.HasTests() {
		s.note.Deferred = append(s.note.Deferred, record.Test)
	}
	// Hooks are known by their attempt, and a rollback may just have ended that.
	if len(s.note.Deferred) > 0 && s.note.Attempt == "" {
		s.note.Attempt = digest.Of(s.Values.Salt, string(record.Rollback), strconv.Itoa(s.target.Number))
	}
}
