package plan

import (
	"time"

	"example.com/webapp-operator/internal/base/status"
)

// The one retry policy: the waits are 2s, 6s, 18s and so on, and there is no last try.
const (
	firstBackoff = 2 * time.Second
	// MaxBackoff is the longest wait.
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
	return Retry{Problem: problem, Failures: r.Failures + 1, At: now.Add(Backoff(r.Failures + 1))}
}

const (
	// loopAfter is how many successes, each within calmAfter of being allowed, mean that something keeps undoing them.
	loopAfter = 5
	calmAfter = 10 * time.Second
)

// Streak is a run of successes that had to be repeated at once, as when another controller fights over a field.
// From the fifth on, each counts as a failure. Its zero value is none.
type Streak struct {
	// Subject is what they were about.
	Subject string
	Count   int
	// At is when the next is allowed.
	At time.Time
}

// After returns the streak that follows one more success.
func (s Streak) After(subject string, now time.Time) Streak {
	if subject != s.Subject || now.After(s.At.Add(calmAfter)) {
		s = Streak{Subject: subject}
	}
	if s.Count, s.At = s.Count+1, now; s.IsLoop() {
		s.At = now.Add(Backoff(s.Count - loopAfter + 1))
	}
	return s
}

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
