package controller

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release/health"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/plan"
)

func TestTheDeadlineStartsAgainWithProgress(t *testing.T) {
	minute := func(n int) time.Time { return time.Date(2030, 1, 1, 0, n, 0, 0, time.UTC) }
	const finished, now = 10, 30
	for name, c := range map[string]struct {
		progressed, arrived, crashes int
		was, is                      status.Reason
		want                         int
	}{
		"no progress":                        {want: finished},
		"progress of the revision before":    {progressed: 5, want: finished},
		"a further pod":                      {progressed: 20, want: 20},
		"a further pod, after a few crashes": {progressed: 20, crashes: 3, want: 20},
		"a crashing pod that comes back":     {progressed: 20, crashes: 4, want: finished},
		"a Secret that is still missing":     {was: status.ConfigMissing, is: status.ConfigMissing, want: finished},
		"a Secret that has just come":        {was: status.ConfigMissing, is: status.Progressing, want: now},
		"a Secret that came a while ago":     {arrived: 15, want: 15},
		"a further pod, after a Secret came": {arrived: 15, progressed: 20, want: 20},
	} {
		s := subject{now: minute(now), cache: &cache{}}
		s.cache.written.Conditions = []metav1.Condition{{Type: status.ConditionReady, Reason: string(c.was)}}
		seen := &observed{
			history: record.History{{Revision: 2, Status: record.Deployed, Note: &record.Note{Finished: minute(finished), ConfigArrived: minute(c.arrived)}}},
			health:  health.Summary{Problem: &status.Problem{Reason: c.is}, Progressed: minute(c.progressed)},
		}
		if got := deadlineStart(s, seen, []health.Crash{{Count: c.crashes}}); !got.Equal(minute(c.want)) {
			t.Errorf("%s: the deadline runs from minute %d, want %d", name, got.Minute(), c.want)
		}
	}
}

func TestOnlyAFirstVersionLosesTrust(t *testing.T) {
	minute := func(n int) time.Time { return time.Date(2030, 1, 1, 0, n, 0, 0, time.UTC) }
	for name, c := range map[string]struct {
		earlier              status.Deploy
		now, crashes, deploy int
		want                 bool
	}{
		"after a failed install":   {status.Deploy{Cause: "install", Outcome: status.OutcomeFailed}, 4, 2, 2, true},
		"after a corrected one":    {status.Deploy{Cause: "install", Outcome: status.OutcomeReplaced}, 4, 2, 2, true},
		"after one that worked":    {status.Deploy{Cause: "install", Outcome: status.OutcomeSucceeded}, 4, 2, 2, false},
		"after one of 0.1.0":       {status.Deploy{Outcome: status.OutcomeReplaced}, 4, 2, 2, false},
		"one crash":                {status.Deploy{Cause: "install", Outcome: status.OutcomeFailed}, 4, 1, 2, false},
		"a later outage":           {status.Deploy{Cause: "install", Outcome: status.OutcomeFailed}, 7, 2, 2, false},
		"started again after long": {status.Deploy{Cause: "install", Outcome: status.OutcomeFailed}, 4, 2, 1, false},
	} {
		s := subject{now: minute(c.now), cache: &cache{}}
		c.earlier.Revision = 1
		s.cache.written.History = []status.Deploy{c.earlier}
		seen := &observed{
			history: record.History{{Revision: 2, Status: record.Deployed, Note: &record.Note{Deploy: record.Deploy{Revision: c.deploy}}}},
			health:  health.Summary{Watch: new(5 * time.Minute)},
		}
		seen.Children.Rollout = plan.Rollout{Revision: 2, Deadline: time.Hour, Ready: minute(1)}
		if got := losesTrust(s, seen, []health.Crash{{Count: c.crashes, Started: minute(2)}}); got != c.want {
			t.Errorf("%s: losing trust is %t, want %t", name, got, c.want)
		}
	}
}
