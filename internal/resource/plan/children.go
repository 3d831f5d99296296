package plan

import (
	"cmp"
	"slices"
	"strings"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release/health"
)

// judgeChildren returns the part of a decision that follows from the children: their reason, a rollback, and what to repair.
func judgeChildren(o Observation, timer *Timer) (d Decision) {
	problem, isOverdue := judgeRollout(o, timer)
	rollout := o.Children.Rollout
	if crash := persistentCrash(o.Children); crash != nil {
		d.Target, d.Cause = rollout.Fallback, status.Failing(status.RolledBack, "Revision %d kept crashing and was rolled back to revision %d (%s: Container %s stopped %d times, last with %s)",
			rollout.Revision, rollout.Fallback, status.CrashLooping, crash.Container, crash.Count, crash.Exit)
	} else if isOverdue {
		// The rollback takes the pods away, and their logs with them.
		d.Target, d.Cause = rollout.Fallback, status.Failing(status.RolledBack, "Revision %d was not healthy within %s and was rolled back to revision %d (%s: %s)",
			rollout.Revision, rollout.Deadline, rollout.Fallback, problem.Reason, status.WithoutLogHint(problem.Message))
	}
	if d.Reason = withServing(problem, o.Children); problem == nil && o.Children.Stopped != "" {
		d.Reason = status.Waiting(status.Stopped, "%s is stopped", o.Children.Stopped)
	}

	var driftProblem *status.Problem
	for _, drift := range o.Children.Drift {
		driftProblem = health.Worse(driftProblem, drift.Retry.told())
		isContested := drift.Repairs.IsLoop() && !timer.Passed(drift.Repairs.At)
		if isContested {
			driftProblem = health.Worse(driftProblem, status.Waiting(status.DriftContested,
				"%s keeps being changed by %s, so repairs are backing off: %s. Stop that, or list the fields under driftIgnore in watches.yaml",
				drift.Ref, cmp.Or(drift.Manager, "someone else"), ListFields(drift.Repairs.Fields)))
		}
		// A fight over one field does not leave the others undefended.
		isDue := func(field string) bool { return !isContested || !drift.Repairs.has(field) }
		if slices.ContainsFunc(drift.Fields, isDue) && timer.Passed(drift.Retry.At) {
			d.Drifted = append(d.Drifted, drift.Ref)
		}
	}
	if d.Reason = cmp.Or(driftProblem, d.Reason, o.Children.Unread); driftProblem != nil && driftProblem.Stalled {
		d.Irreconcilable = driftProblem.Message
	}
	return d
}

// persistentCrash returns the crash for which a version that is not trusted yet is undone at once, or nil.
func persistentCrash(children Children) *health.Crash {
	rollout := children.Rollout
	if rollout.Fallback == 0 || rollout.Deadline == 0 || children.Stopped != "" {
		return nil
	}
	for i, crash := range rollout.Crashes {
		// One crash of a version that has been healthy may be chance.
		if rollout.Ready.IsZero() && crash.IsLoop() || !rollout.Ready.IsZero() && crash.IsRepeatedSince(rollout.Ready) {
			return &rollout.Crashes[i]
		}
	}
	return nil
}

// judgeRollout turns a slow rollout into a failed one, and reports whether it is to be undone.
func judgeRollout(o Observation, timer *Timer) (problem *status.Problem, isOverdue bool) {
	problem, rollout := o.Children.Problem, o.Children.Rollout
	switch {
	case problem == nil:
		return nil, false
	case rollout.Deadline == 0 || rollout.Started.IsZero():
		if rollout.GaveUp {
			return health.Overdue(problem), false
		}
		return problem, false
	case !timer.Passed(rollout.Started.Add(rollout.Deadline)):
		return problem, false
	case rollout.Fallback != 0 && rollout.Ready.IsZero() && o.Children.Stopped == "":
		return health.Overdue(problem), true
	case timer.Passed(cmp.Or(o.Resource.UnreadySince, timer.Now).Add(rollout.Deadline)):
		// A later outage gets the same time before it counts as a failure, and is never rolled back.
		return health.Overdue(problem), false
	}
	return problem, false
}

func withServing(problem *status.Problem, children Children) *status.Problem {
	switch {
	case problem == nil || problem.Reason != status.ImagePullFailed:
		return problem
	case children.Serving:
		return status.Failing(problem.Reason, "%s. The old pods are still serving", problem.Message)
	}
	return status.Failing(problem.Reason, "%s. No pod is serving", problem.Message)
}

// ListFields names the first few fields, for a message.
func ListFields(fields []string) string {
	const most = 10
	if len(fields) > most {
		fields = append(slices.Clip(fields[:most]), "and more")
	}
	return strings.Join(fields, ", ")
}
