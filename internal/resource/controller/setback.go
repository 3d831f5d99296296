package controller

import (
	"time"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
)

const (
	firstBackoff = 2 * time.Second
	maxBackoff   = 5 * time.Minute
)

// setback is a step that failed. It is tried again later, or at once if its circumstances change.
type setback struct {
	problem *status.Problem
	count   int
	until   time.Time

	// circumstances is a digest of the inputs and controls that the step failed with.
	circumstances string
	reads         []lookup.Read
	apis          *discovery.Snapshot
}

// backoff returns the wait after the nth failure in a row: 2s, 6s, 18s and so on.
func backoff(failures int) time.Duration {
	wait := firstBackoff
	for range failures - 1 {
		if wait *= 3; wait >= maxBackoff {
			return maxBackoff
		}
	}
	return wait
}

// after returns the setback that follows s, which is nil for a first failure.
func (s *setback) after(problem *status.Problem, now time.Time) *setback {
	next := &setback{problem: problem, count: 1}
	if s != nil {
		next.count += s.count
	}
	next.until = now.Add(backoff(next.count))
	return next
}

// isOvertakenBy reports whether a missing kind may have arrived.
func (s *setback) isOvertakenBy(apis *discovery.Snapshot) bool {
	return s.problem.Reason == status.APIMissing && s.apis != nil && s.apis != apis
}
