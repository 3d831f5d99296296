package health

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// ApplyRule replaces the built-in verdict on a child with that of the watch's rule, if there is one for it. Live is nil if it is missing.
func (c *Child) ApplyRule(ctx context.Context, rules watches.HealthRules, ref manifest.Ref, live *mirror.Object) {
	rule := rules.For(ref.GVK().GroupKind(), ref.Name)
	if rule == nil || live == nil || live.DeletionTimestamp != nil {
		return
	}
	if c.Problem = judgeByRule(ctx, rule, ref, live); c.Workload != nil {
		c.Workload.GaveUp = false
	}
}

func judgeByRule(ctx context.Context, rule *watches.HealthRule, ref manifest.Ref, live *mirror.Object) *status.Problem {
	// Just after an upgrade, the status is still that of the version before.
	if observed := gjson.GetBytes(live.JSON, "status.observedGeneration"); observed.Type == gjson.Number && observed.Int() < live.Generation {
		return status.Waiting(status.Progressing, "%s: Its controller has not seen the present spec yet", ref)
	}
	self, err := live.Unstructured()
	if err != nil {
		return status.ProblemOf(err)
	}
	variables := expression.Variables{watches.SelfVariable: self.Object}
	if rule.Failed != nil {
		if failed, err := rule.Failed.Holds(ctx, variables); failed {
			return status.Failing(status.Unhealthy, "%s has failed, by %s.failed of watches.yaml%s", ref, rule.Key, phaseOf(live))
		} else if err != nil && !errors.Is(err, expression.ErrAbsent) {
			return brokenRule(rule.Key+".failed", ref, err)
		}
	}
	switch ready, err := rule.Ready.Holds(ctx, variables); {
	case ready:
		return nil
	case err == nil:
		return status.Waiting(status.Progressing, "%s is not ready, by %s.ready of watches.yaml%s", ref, rule.Key, phaseOf(live))
	case errors.Is(err, expression.ErrAbsent):
		// A mistyped field looks the same, so it is named.
		return status.Waiting(status.Progressing, "%s is not ready, since %s.ready of watches.yaml reads a field and %s%s", ref, rule.Key, causeOf(ref, err), phaseOf(live))
	default:
		return brokenRule(rule.Key+".ready", ref, err)
	}
}

func brokenRule(key string, ref manifest.Ref, err error) *status.Problem {
	return status.Failing(status.Unhealthy, "%s cannot be judged by %s of watches.yaml: %s", ref, key, causeOf(ref, err))
}

// causeOf withholds the error for a Secret, since that can quote data which someone else has put there.
func causeOf(ref manifest.Ref, err error) string {
	switch {
	case !ref.Is("", "Secret"):
		return err.Error()
	case errors.Is(err, expression.ErrAbsent):
		return expression.ErrAbsent.Error()
	}
	return "its error is withheld"
}

// phaseOf returns what most custom kinds sum their state up in, to end a message with.
func phaseOf(live *mirror.Object) string {
	if phase := gjson.GetBytes(live.JSON, "status.phase").Str; phase != "" {
		return ". Its phase is: " + phase
	}
	return ""
}
