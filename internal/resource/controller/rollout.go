package controller

import (
	"slices"
	"time"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release/health"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/plan"
)

// configSettle is how long after noting that a pod's configuration has arrived the status may still say that it is missing.
const configSettle = 5 * time.Second

// observeRollout says how far the deployed revision is on its way to being trusted.
func (o *childObserver) observeRollout(s subject, seen *observed, isHealthy bool) {
	rollout := &seen.Children.Rollout
	*rollout = plan.Rollout{Revision: s.cache.deployed.Number, Deadline: s.desired.Controls.ProgressDeadline, GaveUp: seen.health.GaveUp}
	deployed := seen.history.Deployed()
	// A version has not shown that it works until its deferred hooks and tests have passed. Without its note, as just after helm test, nobody can tell.
	if deployed != nil && (deployed.Note == nil && o.defersHooks || deployed.Note != nil && len(deployed.Note.Deferred) > 0) {
		isHealthy = false
	}
	if deployed != nil && seen.Children.Stopped == "" {
		if shown := s.cache.written.Deploy(deployed.Deploy().Revision); shown.ReadyTime != nil {
			rollout.Ready, rollout.Distrusted = shown.ReadyTime.Time, shown.Outcome == status.OutcomeFailed && rollout.Deadline != 0
		} else if isHealthy {
			rollout.Ready = s.now.Truncate(time.Second)
		}
	}
	if deployed != nil && deployed.Note != nil && rollout.Deadline != 0 && o.autoRollback {
		rollout.Fallback = fallbackOf(seen.history, s.cache.lastHealthy)
	}
	crashes := o.updateTrust(s, seen, isHealthy)
	if deployed != nil && deployed.Note != nil && seen.health.Problem != nil && rollout.Deadline != 0 {
		rollout.Started = deadlineStart(s, seen, crashes)
	}
}

// updateTrust gives the deployed revision trust or takes it away, and returns the crashes that it went by.
func (o *childObserver) updateTrust(s subject, seen *observed, isHealthy bool) []health.Crash {
	rollout := &seen.Children.Rollout
	isWatched := (rollout.Fallback != 0 || rollout.Distrusted) && seen.health.Watch != nil
	// A further pod that finds no room says nothing against a version that has been healthy, and must not keep it on trial for ever.
	if problem := seen.health.Problem; problem != nil && isWatched && !rollout.Ready.IsZero() {
		isHealthy = problem.Reason == status.Unschedulable || problem.Reason == status.PodsRejected
	}
	// A pod that crashes turns its workload unhealthy. One that is back in a moment may not be seen, so they all get one look at the end.
	isDue := isHealthy && (!isWatched || *seen.health.Watch == 0 || seen.timer.Passed(rollout.Ready.Add(*seen.health.Watch)))
	looks := isDue && isWatched && *seen.health.Watch > 0
	crashes, areKnown := o.pods.crashes(s, seen, looks)
	if isWatched {
		rollout.Crashes = crashes
	}
	// The kubelet's backoff may be as long as the watch, and is no time of staying up.
	isRecent := func(crash health.Crash) bool {
		return !seen.timer.Passed(crash.At.Add(*seen.health.Watch)) || !seen.timer.Passed(crash.Back.Add(*seen.health.Watch))
	}
	if isDue && (!looks || areKnown && !slices.ContainsFunc(crashes, isRecent)) {
		s.cache.lastHealthy, rollout.Fallback, rollout.Distrusted = s.cache.deployed.Number, 0, false
		for _, cached := range s.cache.children {
			cached.pods.stop()
		}
	} else if !isWatched && losesTrust(s, seen, crashes) {
		s.cache.lastHealthy, rollout.Distrusted = 0, true
	}
	return crashes
}

// losesTrust reports whether the first version to become healthy keeps crashing in the time for which a later one is watched.
// It was trusted in advance, so that the next deploy has a way back. It is none, and has to stay up like any other.
func losesTrust(s subject, seen *observed, crashes []health.Crash) bool {
	rollout, watch := seen.Children.Rollout, seen.health.Watch
	if watch == nil || rollout.Deadline == 0 || rollout.Ready.IsZero() || s.now.After(rollout.Ready.Add(*watch)) {
		return false
	}
	// One that has been scaled since may be old, and only just ready again after a stop.
	if seen.history.Deployed().Deploy().Revision != rollout.Revision {
		return false
	}
	// A deploy without a cause is of 0.1.0, which noted no outcome.
	mayHaveWorked := func(d status.Deploy) bool {
		return d.Revision < rollout.Revision && (d.Outcome == status.OutcomeSucceeded || d.Cause == "")
	}
	isRepeated := func(crash health.Crash) bool { return crash.IsRepeatedSince(rollout.Ready) }
	return slices.ContainsFunc(crashes, isRepeated) && !slices.ContainsFunc(s.cache.written.History, mayHaveWorked)
}

// fallbackOf returns the revision to go back to if the deployed one fails, or 0.
func fallbackOf(history record.History, lastHealthy int) int {
	deployed, latest, healthy := history.Deployed(), history.LatestNote(), history.Revision(lastHealthy)
	// There is one rollback for each failure, whether it worked or one of its hooks failed.
	isTheWayBack := latest != nil && latest.Action == record.Rollback && !history.Latest().IsDeployed() ||
		deployed.Note.Failure != nil && deployed.Note.Failure.Reason == status.RolledBack
	if healthy == nil || healthy == deployed || isTheWayBack || !history.IsClean() || healthy.Note != nil && healthy.Note.PodTemplates == deployed.Note.PodTemplates {
		return 0
	}
	return healthy.Revision
}

// deadlineStart returns the last step of progress of a revision that is not healthy.
func deadlineStart(s subject, seen *observed, crashes []health.Crash) time.Time {
	steps := []time.Time{seen.history.Deployed().Note.Finished}
	if latest := seen.history.LatestNote(); latest != nil {
		steps = append(steps, latest.ConfigArrived)
	}
	// To a Deployment, each time that a crashing pod comes back is progress.
	if !slices.ContainsFunc(crashes, health.Crash.IsLoop) {
		steps = append(steps, seen.health.Progressed)
	}
	started := slices.MaxFunc(steps, time.Time.Compare)
	// So is the coming of a Secret that the pods were waiting for.
	wasMissing := s.cache.written.Ready().Reason == string(status.ConfigMissing)
	if wasMissing && seen.health.Problem.Reason != status.ConfigMissing && s.now.Sub(started) > configSettle {
		seen.amend(func(note *record.Note) { note.ConfigArrived = s.now.UTC() })
		return s.now
	}
	return started
}

// trialStart returns when the pod templates of the deployed revision were first shipped, since the last that is trusted.
func trialStart(history record.History, lastHealthy int) time.Time {
	deployed := history.Deployed()
	for _, stored := range history {
		if deployed != nil && deployed.Note != nil && stored.Revision > lastHealthy && stored.Note != nil && stored.Note.PodTemplates == deployed.Note.PodTemplates {
			return stored.Deploy().Started
		}
	}
	return time.Time{}
}
