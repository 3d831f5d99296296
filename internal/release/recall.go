package release

import (
	"bytes"
	"context"
	"slices"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/release/record"
)

// Recollection is a request for the spec of an earlier deploy.
type Recollection struct {
	// Revisions is where to look, in order.
	Revisions []int
	// Present is the resource's own spec.
	Present map[string]any
	// WithoutOverrides turns values into a spec, and Convert turns one of another API version into one of the resource's.
	WithoutOverrides func(values map[string]any) map[string]any
	Convert          func(ctx context.Context, spec map[string]any, version string) (map[string]any, error)
	Write            func(ctx context.Context, spec map[string]any) error
}

// Recall does what the annotation rollback-to asks, and makes no revision. It writes the spec of the first of the revisions that is
// in the history, at the scale of the present one. For annotation.Previous, that is the first which also has another spec.
func (c *Client) Recall(ctx context.Context, req Request, wanted Recollection) Result {
	return c.do(ctx, req, func(a *action) error {
		for _, number := range wanted.Revisions {
			stored := recordOf(a.History, number)
			if stored == nil {
				continue
			}
			earlier, err := a.load(ctx, stored)
			if err != nil {
				return err
			}
			spec, err := a.specOf(earlier, wanted)
			if version := stored.SpecVersion(); err == nil && version != "" && version != a.Identity.GVK.Version {
				spec, err = wanted.Convert(ctx, spec, version)
			}
			if err != nil {
				return err
			}
			spec = a.Chart.WithScale(spec, wanted.Present)
			if a.Controls.RollbackTo != annotation.Previous || !bytes.Equal(encodePart(spec), encodePart(wanted.Present)) {
				return wanted.Write(ctx, spec)
			}
		}
		if a.Controls.RollbackTo == annotation.Previous {
			return status.Failing(status.InvalidAnnotation, "no deploy in the history has succeeded with another spec than the present one")
		}
		return status.Failing(status.InvalidAnnotation, "%.64q is neither %s nor a revision in the history", a.Controls.RollbackTo, annotation.Previous)
	})
}

// specOf returns the spec that a revision was made from. It holds nothing that came from a reference.
func (a *action) specOf(revision content, wanted Recollection) (map[string]any, error) {
	if stored := revision.body.Sources.Spec; stored != nil {
		return chart.DecodeValues(stored)
	}
	// A record has floats for numbers, and an expression tells them from integers.
	values := Values{JSON: encodePart(revision.body.Values())}.decode()
	// The helm CLI hands the values on, but not where they came from.
	isFromSecret := func(text string) bool { return slices.Contains(a.Values.Sources.Secrets, text) }
	if a.client.Code.Translate != nil || slices.ContainsFunc(redact.Scalars(values), isFromSecret) {
		return nil, status.Failing(status.InvalidAnnotation, "revision %d does not say which of its values were the spec", revision.Number)
	}
	if values == nil {
		values = map[string]any{}
	}
	return wanted.WithoutOverrides(values), nil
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
