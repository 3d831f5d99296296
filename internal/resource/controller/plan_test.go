package controller

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/webapp-operator/internal/release"
)

func TestPlan(t *testing.T) {
	const ours, foreign, predecessor = release.Ours, release.Foreign, release.Predecessor
	for _, c := range []struct {
		name  string
		facts facts
		want  step
	}{
		{"all is well", facts{ownership: ours}, stepRest},
		{"no release", facts{outdated: true}, stepDeploy},
		{"new inputs come before repair", facts{ownership: ours, outdated: true, drifted: true}, stepDeploy},
		{"repair goes on while a deploy backs off", facts{ownership: ours, outdated: true, drifted: true, backingOff: []step{stepDeploy}}, stepRepair},
		{"repair comes before tidying", facts{ownership: ours, drifted: true, untidy: true}, stepRepair},
		{"the finalizer comes before repair", facts{ownership: ours, drifted: true, marksStale: true}, stepMark},
		{"a failure is retried", facts{ownership: ours, unfinished: true}, stepDeploy},
		{"a held failure is not", facts{ownership: ours, unfinished: true, held: true}, stepRest},
		{"unless that is asked for", facts{ownership: ours, unfinished: true, held: true, superseded: true}, stepDeploy},
		{"a retry of what is deployed is nothing", facts{ownership: ours, superseded: true}, stepRest},
		{"a late rollout is undone", facts{ownership: ours, overdue: true}, stepRollback},
		{"a corrected spec comes before that", facts{ownership: ours, overdue: true, outdated: true}, stepDeploy},
		{"but not one that keeps failing", facts{ownership: ours, overdue: true, outdated: true, backingOff: []step{stepDeploy}}, stepRollback},
		{"half an upgrade is undone before its retry", facts{ownership: ours, unfinished: true, halfApplied: true}, stepRollback},
		{"a rollback that fails leaves the way forward", facts{ownership: ours, unfinished: true, halfApplied: true, backingOff: []step{stepRollback}}, stepDeploy},

		{"paused", facts{ownership: ours, paused: true, outdated: true, drifted: true, overdue: true}, stepRest},
		{"paused, but deletion must still work", facts{ownership: ours, paused: true, marksStale: true}, stepMark},
		{"refused", facts{refused: true, outdated: true}, stepRest},
		{"someone else's release", facts{ownership: foreign, outdated: true}, stepRest},
		{"adopted", facts{ownership: foreign, adopt: true}, stepAdopt},
		{"not while it is locked", facts{ownership: foreign, adopt: true, locked: true, lockedByOther: true}, stepRest},
		{"but once that lock has expired", facts{ownership: foreign, adopt: true, locked: true}, stepAdopt},
		{"a predecessor's is never adopted", facts{ownership: predecessor, adopt: true, outdated: true}, stepRest},

		{"locked by a crash", facts{ownership: ours, locked: true}, stepUnlock},
		{"locked by the helm CLI", facts{ownership: ours, locked: true, lockedByOther: true}, stepRest},
		{"locked with a hook at work", facts{ownership: ours, locked: true, hook: hookWorking, superseded: true}, stepRest},
		{"locked with a stuck hook", facts{ownership: ours, locked: true, hook: hookStuck}, stepRest},
		{"which gives way to a new spec", facts{ownership: ours, locked: true, hook: hookStuck, superseded: true}, stepUnlock},
		{"running", facts{ownership: ours, running: stepDeploy, locked: true, hook: hookWorking, superseded: true}, stepRest},
		{"running with a stuck hook and a new spec", facts{ownership: ours, running: stepDeploy, hook: hookStuck, superseded: true}, stepAbandon},
		{"running and paused", facts{ownership: ours, running: stepDeploy, paused: true}, stepAbandon},

		{"deleted with no finalizer", facts{ownership: ours, deleting: true, drifted: true}, stepRest},
		{"deleted", facts{ownership: ours, deleting: true, hasFinalizer: true}, stepUninstall},
		{"deleted while paused and refused", facts{ownership: ours, deleting: true, hasFinalizer: true, paused: true, refused: true}, stepUninstall},
		{"deleted with only an inventory left", facts{deleting: true, hasFinalizer: true}, stepUninstall},
		{"deleted as the loser of a conflict", facts{ownership: foreign, deleting: true, hasFinalizer: true}, stepLetGo},
		{"deleted and cleaned up", facts{deleting: true, hasFinalizer: true, cleanedUp: true}, stepLetGo},
		{"deleted during an upgrade", facts{ownership: ours, deleting: true, running: stepDeploy, hook: hookWorking}, stepAbandon},
		{"orphaned", facts{ownership: ours, deleting: true, hasFinalizer: true, orphan: true}, stepOrphan},
		{"orphaned during a migration", facts{ownership: ours, deleting: true, orphan: true, running: stepDeploy, hook: hookWorking}, stepRest},
		{"orphaned after a crash", facts{ownership: ours, deleting: true, hasFinalizer: true, orphan: true, locked: true}, stepUnlock},
		{"uninstalling", facts{deleting: true, running: stepUninstall}, stepRest},
		{"uninstalling under new controls", facts{deleting: true, running: stepUninstall, runningOutdated: true}, stepAbandon},
	} {
		if got := plan(c.facts); got != c.want {
			t.Errorf("%s: plan is %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAttemptsBackOffToMinutesAndNeverEnd(t *testing.T) {
	var failed *setback
	var attempts []time.Duration
	for now := (time.Time{}); len(attempts) < 9; now = failed.until {
		attempts, failed = append(attempts, now.Sub(time.Time{})/time.Second), failed.after(nil, now)
	}
	if diff := cmp.Diff([]time.Duration{0, 2, 8, 26, 80, 242, 542, 842, 1142}, attempts); diff != "" {
		t.Errorf("the seconds at which attempts are made:\n%s", diff)
	}
	if got := backoff(1_000_000); got != maxBackoff {
		t.Errorf("the wait after very many failures is %s", got)
	}
}

func TestContestNeedsTheSameFieldsInQuickSuccession(t *testing.T) {
	for _, c := range []struct {
		name   string
		fields []string
		gap    time.Duration
		want   bool
	}{
		{"a fight", []string{"a", "a", "a", "a", "a"}, time.Second, true},
		{"a few edits", []string{"a", "a", "a", "a"}, time.Second, false},
		{"different fields", []string{"a", "b", "a", "b", "a"}, time.Second, false},
		{"far apart", []string{"a", "a", "a", "a", "a"}, time.Minute, false},
	} {
		var got contest
		for i, fields := range c.fields {
			got.record(fields, "them", time.Unix(0, 0).Add(time.Duration(i)*c.gap))
		}
		if got.isOn() != c.want {
			t.Errorf("%s: contested is %t", c.name, got.isOn())
		}
	}
}
