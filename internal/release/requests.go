package release

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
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

// Recall hands write the spec of an earlier deploy, at the scale of the present one. It takes the first of the revisions
// that is in the history, and for annotation.Previous the first that also has another spec. SpecOf takes the overrides out of values.
func (c *Client) Recall(ctx context.Context, req Request, revisions []int, present map[string]any, specOf func(values map[string]any) map[string]any,
	write func(context.Context, map[string]any) error) Result {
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
			spec, err := a.specOf(earlier, specOf)
			if err != nil {
				return err
			}
			if spec = a.Chart.WithScale(spec, present); a.Controls.RollbackTo != annotation.Previous || !bytes.Equal(encodePart(spec), encodePart(present)) {
				return write(ctx, spec)
			}
		}
		if a.Controls.RollbackTo == annotation.Previous {
			return status.Failing(status.InvalidAnnotation, "no deploy in the history has succeeded with another spec than the present one")
		}
		return status.Failing(status.InvalidAnnotation, "%.64q is neither %s nor a revision in the history", a.Controls.RollbackTo, annotation.Previous)
	})
}

// specOf returns the spec that a revision was made from. It holds nothing that came from a reference.
func (a *action) specOf(revision content, withoutOverrides func(map[string]any) map[string]any) (map[string]any, error) {
	if stored := revision.body.Sources.Spec; stored != nil {
		return chart.DecodeValues(stored)
	}
	values := revision.body.Values()
	// The helm CLI hands the values on, but not where they came from.
	isFromSecret := func(text string) bool { return slices.Contains(a.Values.Sources.Secrets, text) }
	if a.client.Code.Translate != nil || slices.ContainsFunc(redact.Scalars(values), isFromSecret) {
		return nil, status.Failing(status.InvalidAnnotation, "revision %d does not say which of its values were the spec", revision.Number)
	}
	if values == nil {
		values = map[string]any{}
	}
	return withoutOverrides(values), nil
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
