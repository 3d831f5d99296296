package release

import (
	"context"
	"encoding/json"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release/record"
)

// These actions do what the annotations restart-at and rollback-to ask for. Neither makes a revision.

// Restart rolls the pods of the deployed revision's workloads. With the same request, it does nothing a second time.
func (c *Client) Restart(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error {
		stored := a.History.Deployed()
		if stored == nil {
			return nil
		}
		deployed, err := a.load(ctx, stored)
		if err != nil {
			return err
		}
		stamp, _ := json.Marshal(map[string]string{annotation.RestartedAt: a.Controls.RestartAt}) // Strings always encode.
		patch := []byte(`{"spec":{"template":{"metadata":{"annotations":` + string(stamp) + `}}}}`)
		for _, obj := range deployed.Objects {
			if !obj.IsWorkload() {
				continue
			}
			live, err := a.client.Children.Find(ctx, obj.Ref)
			if err == nil && live != nil && a.Identity.Owns(live) {
				_, err = a.client.Children.Patch(ctx, obj.Ref, patch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Recall hands write the values of an earlier deploy, at the resource's present scale. It takes the first of the
// revisions that is in the history, and for annotation.Previous the first that also has other values than the resource.
func (c *Client) Recall(ctx context.Context, req Request, revisions []int, write func(context.Context, map[string]any) error) Result {
	return c.do(ctx, req, func(a *action) error {
		for _, number := range revisions {
			stored := recordOf(a.History, number)
			if stored == nil {
				continue
			}
			earlier, err := a.load(ctx, stored)
			if err != nil {
				return err
			}
			if a.Controls.RollbackTo != annotation.Previous || !a.Values.areOf(a.Chart, earlier) {
				return write(ctx, a.Chart.WithScale(earlier.body.Values(), a.Values.decode()))
			}
		}
		if a.Controls.RollbackTo == annotation.Previous {
			return status.Failing(status.InvalidAnnotation, "no deploy in the history has succeeded with another spec than the present one")
		}
		return status.Failing(status.InvalidAnnotation, "%.64q is neither %s nor a revision in the history", a.Controls.RollbackTo, annotation.Previous)
	})
}

// recordOf returns the record of a revision or, if that has been pruned, one that has its version at another scale.
func recordOf(history record.History, revision int) *record.Record {
	for _, stored := range history {
		if stored.Revision == revision || stored.Deploy().Revision == revision {
			return stored
		}
	}
	return nil
}
