package controller

import (
	"context"
	"slices"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/resource/plan"
)

// observeSchedule adds a CronJob and its last run. That takes one request for each run, and the status remembers the answer.
func observeSchedule(ctx context.Context, s subject, cached *childCache, seen *observed) {
	schedule := cached.health.Schedule
	if schedule == nil {
		return
	}
	shown := schedule.Status
	if i := slices.IndexFunc(s.cache.written.Schedules, func(old status.Schedule) bool { return old.Name == shown.Name }); i >= 0 {
		old := s.cache.written.Schedules[i]
		// A success since then, as of a run that was started by hand, makes up for a failure.
		if shown.LastRun = old.LastRun; old.HasFailed() && shown.LastSuccessTime != nil && !shown.LastSuccessTime.Equal(old.LastSuccessTime) {
			shown.LastRun = &status.Run{Job: old.LastRun.Job, Time: old.LastRun.Time, Outcome: status.OutcomeSucceeded}
		}
	}
	if job := schedule.Ended; job.Name != "" && (shown.LastRun == nil || shown.LastRun.Job != job.Name) {
		if cached.runRead != cached.judged.version {
			live, err := s.children.Get(ctx, job)
			if cached.run = schedule.RunOf(live); status.IsPassing(err) {
				seen.timer.Await(s.now.Add(plan.Backoff(2)))
			} else {
				cached.runRead = cached.judged.version
			}
		}
		if cached.run != nil {
			shown.LastRun = cached.run
		}
	}
	seen.schedules = append(seen.schedules, shown)
}
