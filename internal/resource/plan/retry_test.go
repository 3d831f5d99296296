package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAttemptsBackOffToMinutesAndNeverEnd(t *testing.T) {
	var attempts []time.Duration
	for retry := (Retry{At: now}); len(attempts) < 9; retry = retry.After(nil, retry.At) {
		attempts = append(attempts, retry.At.Sub(now)/time.Second)
	}
	if diff := cmp.Diff([]time.Duration{0, 2, 8, 26, 80, 242, 542, 842, 1142}, attempts); diff != "" {
		t.Errorf("the seconds at which attempts are made:\n%s", diff)
	}
	if got := Backoff(1_000_000); got != MaxBackoff {
		t.Errorf("the wait after very many failures is %s", got)
	}
}

func TestLoopNeedsTheSameSubjectInQuickSuccession(t *testing.T) {
	for _, c := range []struct {
		name     string
		subjects []string
		gap      time.Duration
		want     bool
	}{
		{"a fight", []string{"a", "a", "a", "a", "a"}, time.Second, true},
		{"a few edits", []string{"a", "a", "a", "a"}, time.Second, false},
		{"different fields", []string{"a", "b", "a", "b", "a"}, time.Second, false},
		{"a fight over fields that come and go", []string{"a", "a b", "a", "b", "a c"}, time.Second, true},
		{"far apart", []string{"a", "a", "a", "a", "a"}, time.Minute, false},
	} {
		var streak Streak
		for i, subject := range c.subjects {
			streak = streak.After(now.Add(time.Duration(i)*c.gap), strings.Fields(subject)...)
		}
		if streak.IsLoop() != c.want {
			t.Errorf("%s: whether it is a loop is %t", c.name, streak.IsLoop())
		}
	}
}
