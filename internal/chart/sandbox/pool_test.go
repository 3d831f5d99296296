package sandbox

import (
	"testing"
	"time"

	"example.com/webapp-operator/internal/chart"
)

func TestFurtherWorkerStartsOnlyWhenWaitingDoesNotHelp(t *testing.T) {
	for name, c := range map[string]struct {
		idle, busy int
		queuedFor  time.Duration
		look       look
		want       string
	}{
		"there is none":               {want: "start"},
		"one is idle":                 {idle: 1, busy: 1, look: lastLook, want: "reuse"},
		"one is busy":                 {busy: 1, want: "wait"},
		"and another took it":         {busy: 1, look: laterLook, want: "wait"},
		"and stays so":                {busy: 1, look: lastLook, want: "start"},
		"renders have queued of late": {busy: 1, queuedFor: time.Hour, want: "start"},
	} {
		pool := NewPool()
		pool.busy = c.busy
		for range c.idle {
			pool.idle = append(pool.idle, &process{retire: time.NewTimer(time.Hour)})
		}
		if c.queuedFor > 0 {
			pool.queuedSince = time.Now().Add(-c.queuedFor)
		}
		got := "start"
		if worker, freed := pool.claim(&chart.Chart{}, c.look); worker != nil {
			got = "reuse"
		} else if freed != nil {
			got = "wait"
		}
		if got != c.want {
			t.Errorf("%s: the render is to %s, want %s", name, got, c.want)
		}
	}
}
