package health

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestCrashes(t *testing.T) {
	const exited = "{terminated: {exitCode: 1}}"
	made := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		status string
		since  time.Time
		want   int
	}{
		"running":               {"containerStatuses: [{name: app, state: {running: {}}}]", made, 0},
		"down":                  {"containerStatuses: [{name: app, state: " + exited + "}]", made, 1},
		"up again":              {"containerStatuses: [{name: app, restartCount: 1, state: {running: {}}, lastState: " + exited + "}]", made, 1},
		"backing off":           {"containerStatuses: [{name: app, restartCount: 2, state: {waiting: {}}, lastState: " + exited + "}]", made, 3},
		"of an earlier version": {"containerStatuses: [{name: app, state: " + exited + "}]", made.Add(time.Minute), 0},
		"evicted":               {"phase: Failed, containerStatuses: [{name: app, state: " + exited + "}]", made, 0},
		"its node restarted":    {"containerStatuses: [{name: app, restartCount: 2, state: {running: {}}, lastState: {terminated: {exitCode: 255, reason: Unknown}}}]", made, 0},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict(fmt.Appendf(nil, podText, c.status), &pod); err != nil {
			t.Fatal(err)
		}
		got := 0
		for _, crash := range Crashes([]corev1.Pod{pod}, c.since) {
			got += crash.Count
		}
		if got != c.want {
			t.Errorf("%s: %d crashes, want %d", name, got, c.want)
		}
	}
}

func TestProbeResultQuotesNothing(t *testing.T) {
	for report, want := range map[string]string{
		"Readiness probe failed: HTTP probe failed with statuscode: 503":                 ": the status is 503",
		"Readiness probe failed: dial tcp 10.0.0.1:80: connect: connection refused":      ": the connection is refused",
		`Readiness probe failed: Get "http://10.0.0.1:80/": context deadline exceeded":`: ": it times out",
		"Readiness probe failed: the password hunter22 is wrong":                         "",
	} {
		if got := probeResult(report); got != want {
			t.Errorf("%q gives %q, want %q", report, got, want)
		}
	}
}
