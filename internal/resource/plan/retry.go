package plan

import (
	"slices"
	"time"

	"example.com/webapp-operator/internal/base/status"
)

// The one retry policy: the waits are 2s, 6s, 18s and so on, and there is no last try.
const (
	firstBackoff = 2 * time.Second
	// MaxBackoff is the longest of them.
	MaxBackoff = 5 * time.Minute
)

// Backoff returns the wait after so many failures in a row.
func Backoff(failures int) time.Duration {
	wait := firstBackoff
	for range failures - 1 {
		if wait *= 3; wait >= MaxBackoff {
			return MaxBackoff
		}
	}
	return wait
}

// Retry is a run of failures of one thing. Its zero value is none.
type Retry struct {
	Problem  *status.Problem
	Failures int
	// At is when to try again.
	At time.Time
}

// After returns the retry that follows one more failure.
func (r Retry) After(problem *status.Problem, now time.Time) Retry {
	wait := Backoff(r.Failures + 1)
	// Such a try takes all that a render may, at the cost of everyone else's.
	if problem != nil && problem.Reason == status.RenderLimitExceeded {
		wait = min(time.Duration(r.Failures+1)*MaxBackoff, time.Hour)
	}
	return Retry{Problem: problem, Failures: r.Failures + 1, At: now.Add(wait)}
}

// quietFailures is how many failures that may pass by themselves are not worth telling.
const quietFailures = 3

// IsQuiet reports whether the failures are so few, and of such a kind, that nobody need know of them yet.
func (r Retry) IsQuiet() bool {
	return r.Problem != nil && r.Problem.Reason == status.ReleaseFailed && !r.Problem.Stalled && r.Failures <= quietFailures
}

// told returns the problem, unless it is quiet.
func (r Retry) told() *status.Problem {
	if r.IsQuiet() {
		return nil
	}
	return r.Problem
}

const (
	// loopAfter is how many successes, each within calmAfter of being allowed, mean that something keeps undoing them.
	loopAfter = 5
	calmAfter = 10 * time.Second
)

// Streak is a run of successes that had to be repeated at once, as when another controller fights over a field.
// From the fifth on, each counts as a failure. Its zero value is none.
type Streak struct {
	// Fields is what they were about, if they were repairs.
	Fields []string
	Count  int
	// At is when the next is allowed.
	At time.Time
}

// After returns the streak that follows one more success. One about other fields altogether starts a new streak.
func (s Streak) After(now time.Time, fields ...string) Streak {
	if len(fields) > 0 && !slices.ContainsFunc(fields, s.has) || now.After(s.At.Add(calmAfter)) {
		s = Streak{}
	}
	s.Fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Fields, fields))))
	if s.Count, s.At = s.Count+1, now; s.IsLoop() {
		s.At = now.Add(Backoff(s.Count - loopAfter + 1))
	}
	return s
}

func (s Streak) has(field string) bool { return slices.Contains(s.Fields, field) }

// IsLoop reports whether the streak is long enough to back off.
func (s Streak) IsLoop() bool { return s.Count >= loopAfter }

// Timer compares times with the present, and remembers the earliest that is still to come.
type Timer struct {
	Now time.Time
	// Next is zero while no time is awaited.
	Next time.Time
}

// Passed reports whether at has come, and otherwise awaits it.
func (t *Timer) Passed(at time.Time) bool {
	t.Await(at)
	return !at.After(t.Now)
}

// Await makes at the next time, if it is still to come and the earliest so far.
func (t *Timer) Await(at time.Time) {
	if at.After(t.Now) && (t.Next.IsZero() || at.Before(t.Next)) {
		t.Next = at
	}
}
