package release

import (
	"context"
	"fmt"
	"time"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/record"
)

// Rollback runs the sequence with an earlier revision as its target. The latest attempt's own failure, if it has one, outranks cause.
func (c *Client) Rollback(ctx context.Context, req Request, number int, cause *status.Problem) Result {
	return c.do(ctx, req, func(a *action) error {
		stored := a.History.Revision(number)
		if stored == nil {
			return fmt.Errorf("revision %d is no longer in the history", number)
		}
		body, err := findCopies(ctx, a, stored)
		if err != nil {
			return err
		}
		target, err := a.parse(body.Copy())
		if err != nil {
			return err
		}
		change, err := a.changeTo(ctx, target.Revision)
		if err != nil {
			return err
		}
		change.IsRollback, change.Force = true, a.Controls.RollbackForce

		// The note keeps the inputs of the attempt that is undone, which is how that is not made again.
		note := &record.Note{}
		if last := a.History.LatestNote(); last != nil {
			*note = *last
		}
		if note.Failure == nil {
			note.Failure, note.RetryAt = a.masked(cause), a.Controls.RetryAt
		}
		note.Action, note.Undo, note.Hook, note.ConfigArrived = record.Rollback, number, nil, time.Time{}
		note.PodTemplates, note.RestoredChart = manifest.PodTemplates(target.Objects), stored.Note.ContentChart()

		s := a.newSequence(target, note, change)
		s.underway = fmt.Sprintf("Rollback to %d", number)
		return s.run(ctx)
	})
}
