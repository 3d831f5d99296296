package release

import (
	"context"
	"fmt"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/record"
)

// These actions write to the release's records, and make no revision.

// Unlock marks a revision that nobody is working on as failed, so that the next action can start.
// It first sees the hook that the revision was waiting for to its end or, with dropHook, deletes it.
func (c *Client) Unlock(ctx context.Context, req Request, dropHook bool) Result {
	return c.do(ctx, req, func(a *action) error {
		if restored, err := restoreNote(ctx, a); restored || err != nil {
			return err
		}
		latest := a.History.Latest()
		interrupted, err := a.load(ctx, latest)
		if err != nil {
			return err
		}
		description := "Interrupted while " + latest.Status.String()
		if latest.Note == nil {
			interrupted.body.SetStatus(record.Failed, description)
			return a.store.Save(ctx, interrupted.body, nil)
		}
		s := a.newSequence(interrupted, new(*latest.Note), apply.Change{Target: interrupted.Revision})
		s.wroteObjects = s.note.Hook != nil && s.note.Hook.IsAfter()
		switch err := s.hooks.Conclude(ctx, dropHook); {
		case err == nil:
		case !child.IsFinal(err):
			return err
		case s.note.Action != record.Uninstall:
			return s.recordFailure(ctx, err)
		}
		interrupted.body.SetStatus(record.Failed, description)
		return s.save(ctx)
	})
}

// RecoverNote puts back the latest note, which the helm CLI has dropped. It fails if the record has no copy.
func (c *Client) RecoverNote(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error {
		if restored, err := restoreNote(ctx, a); restored || err != nil {
			return err
		}
		return fmt.Errorf("revision %d is not the operator's, and is compared with the chart when the resource's references are ready", a.History.Latest().Revision)
	})
}

// Amend replaces the note of the latest revision.
func (c *Client) Amend(ctx context.Context, req Request, note *record.Note) Result {
	return c.do(ctx, req, func(a *action) error { return a.amend(ctx, note) })
}

func (a *action) amend(ctx context.Context, note *record.Note) error {
	body, err := findCopies(ctx, a, a.History.Latest())
	if err != nil {
		return err
	}
	return a.store.Save(ctx, body, note)
}

// Compact prunes the history, leaves one revision deployed, and marks every record as the resource's.
func (c *Client) Compact(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error { return a.compact(ctx) })
}

func (a *action) compact(ctx context.Context) error {
	if err := a.removeRetained(ctx, a.client.MaxHistory); err != nil {
		return err
	}
	return a.store.Compact(ctx, a.client.MaxHistory, a.LastHealthy)
}

// removeRetained deletes what only the records beyond limit retain. It comes before their pruning, since nothing else names it.
func (a *action) removeRetained(ctx context.Context, limit int) error {
	objects := a.applier(apply.Change{})
	for _, ref := range a.store.History().Unretained(limit, a.LastHealthy) {
		// Without the right the garbage collector takes it in the end, which is better than a history that grows.
		if _, err := objects.Remove(ctx, manifest.Object{Ref: ref}); err != nil && !status.LacksRight(err) {
			return err
		}
	}
	return nil
}
