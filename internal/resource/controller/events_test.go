package controller

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	eventrecord "k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

func TestABurstOfDeploysLosesOnlyItsRoutineEvents(t *testing.T) {
	clock, recorder := clocktesting.NewFakeClock(time.Now()), eventrecord.NewFakeRecorder(1000)
	e := events{recorder: recorder, watch: &watches.Watch{Overrides: map[string]string{"a": "b"}}, deploys: newAllowance(clock)}
	// The override gives each install and upgrade a second event.
	for _, c := range []struct {
		name, namespace string
		after           time.Duration
		action          record.Action
		deploys, want   int
	}{
		{"a burst of installs", "busy", 0, record.Install, 100, 50},
		{"upgrades in that burst", "busy", 0, record.Upgrade, 100, 0},
		{"rollbacks in it", "busy", 0, record.Rollback, 100, 100},
		{"another namespace", "quiet", 0, record.Upgrade, 3, 6},
		{"as the burst goes on", "busy", 2 * time.Second, record.Upgrade, 100, 4},
		{"the next burst", "busy", time.Hour, record.Upgrade, 100, 50},
	} {
		clock.Step(c.after)
		s, before := subject{resource: &mirror.Object{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace}}, cache: &cache{}}, len(recorder.Events)
		for range c.deploys {
			e.deployed(s, &runningStep{action: c.action}, &record.Revision{})
		}
		if got := len(recorder.Events) - before; got != c.want {
			t.Errorf("%s: %d events, want %d", c.name, got, c.want)
		}
	}
}
