package plan

import (
	"testing"
	"time"
)

func TestContest(t *testing.T) {
	for name, c := range map[string]struct {
		is            Question
		age           time.Duration
		second, first Question
		yields        bool
	}{
		"the second operator asks":           {is: Unasked, second: Asked, first: Unasked, yields: true},
		"and waits for the answer":           {is: Asked, second: Asked, first: Answered, yields: true},
		"with none, it takes over":           {is: Asked, age: answerTime, second: Unasked, first: Answered},
		"an answer holds":                    {is: Answered, age: time.Minute, second: Answered, first: Answered, yields: true},
		"until it asks again":                {is: Answered, age: askAgainAfter, second: Asked, first: Answered, yields: true},
		"if it does not, the condition goes": {is: Answered, age: time.Hour, second: Asked, first: Unasked, yields: true},
	} {
		contest := Contest{c.is, now.Add(-c.age)}
		timer := &Timer{Now: now}
		second, yields := contest.Yield(timer)
		if first := contest.Answer(&Timer{Now: now}); second != c.second || yields != c.yields || first != c.first || yields == timer.Next.IsZero() {
			t.Errorf("%s: the second makes it %d, yields (%t) and wakes at %s; the first makes it %d", name, second, yields, timer.Next, first)
		}
	}
}
