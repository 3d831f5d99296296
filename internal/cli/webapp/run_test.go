package webapp

import (
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
)

func TestServingTemplate(t *testing.T) {
	for name, c := range map[string]struct {
		ready []int32
		want  int
	}{
		"rolled out":               {[]int32{0, 2}, 1},
		"a rollout has stalled":    {[]int32{0, 2, 0}, 1},
		"half way":                 {[]int32{1, 1}, 0},
		"stopped, or all are down": {[]int32{0, 0, 0}, 2},
	} {
		sets := make([]appsv1.ReplicaSet, len(c.ready))
		for i := range sets {
			sets[i].Status.ReadyReplicas, sets[i].Spec.Template.Name = c.ready[i], strconv.Itoa(i)
		}
		if got := servingTemplate(sets).Name; got != strconv.Itoa(c.want) {
			t.Errorf("%s: got the template %s, want %d", name, got, c.want)
		}
	}
}

func TestHeldOutputLosesAndRepeatsNothing(t *testing.T) {
	for _, c := range []struct{ log, held, want string }{
		{"a\n", "b\r\n", "a|b|"},
		{"a\nb\n", "b\r\nc\r\n$ ", "a|b|c|$ "},
		{"a\r\nbb\r\nc\r\n", "b\r\nc\r\n", "a|bb|c|"},
		{"", "$ ", "$ "},
	} {
		var shown strings.Builder
		output := &heldOutput{to: &shown}
		_, _ = output.Write([]byte(c.held))
		output.release([]byte(c.log))
		_, _ = output.Write([]byte("later"))
		if got := strings.ReplaceAll(shown.String(), "\r\n", "|"); got != c.want+"later" {
			t.Errorf("%q and %q show %q, want %q", c.log, c.held, got, c.want+"later")
		}
	}
}
