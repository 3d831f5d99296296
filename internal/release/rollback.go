package release

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Rollback returns to a revision, by patches unless force is asked for. The
// latest attempt's own failure, if it has one, outranks cause.
func (c *Client) Rollback(ctx context.Context, req Request, revision int, cause *status.Problem) Result {
	r := c.newRun(ctx, req)
	result := Result{APIs: r.lookups.APIs}
	result.Err = r.do(func() (err error) {
		result.Deployed, err = r.rollback(revision, cause)
		return err
	})
	return result
}

func (r *run) rollback(number int, cause *status.Problem) (*Revision, error) {
	record := r.History.Revision(number)
	if record == nil {
		return nil, fmt.Errorf("revision %d is no longer in the history", number)
	}
	target, err := r.load(record)
	if err != nil {
		return nil, err
	}
	if err := r.loadApplied(); err != nil {
		return nil, err
	}
	r.noteRollback(number, target, cause)
	r.applier.isRollback, r.applier.force = true, r.Controls.RollbackForce
	r.gate = func(rel *helmrelease.Release) error { return r.vet(target, hasHooks(rel, helmrelease.HookPreRollback)) }

	rollback := action.NewRollback(r.helmConfig())
	rollback.Version = number // The default is the revision before, even if that one failed.
	if err = r.cause(rollback.Run(r.Owner.Release.Name)); err == nil {
		return r.succeed()
	}
	if r.release != nil && !errors.Is(err, ErrStale) {
		// Inputs that will be tried again anyway need no second rollback, and a failed hook gets none.
		problem := r.problem(err)
		if !r.note.Held() || Holds(problem) {
			r.note.Undo = 0
			r.note.Failure = status.Failing(r.note.Failure.Reason, "%s. The rollback failed: %s", r.note.Failure.Message, problem.Message)
		}
		r.fail(err)
	}
	return nil, err
}

func (r *run) noteRollback(number int, target *Revision, cause *status.Problem) {
	if last := r.History.LatestNote(); last != nil {
		r.note = *last
	}
	if r.note.Failure == nil {
		r.note.Failure, r.note.RetryAt = cause, r.Controls.RetryAt
	}
	r.note.Action, r.note.Undo, r.note.Hook = Rollback, number, nil
	r.note.PodTemplates = manifest.PodTemplates(target.Objects)
}
