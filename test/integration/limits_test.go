package integration

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// endlessTemplate looks a ConfigMap up, by which a test can tell that it has started.
const endlessTemplate = `{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "started" }}
{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}`

func (w world) awaitNoRenderer() {
	w.T.Helper()
	w.Eventually(func() error {
		return harness.Expect("the operator's child processes", fmt.Sprint(w.operator.Children()), "[]")
	})
}

func TestRenderPastALimitFailsOnlyItsResource(t *testing.T) {
	w := newWorld(t, "renderLimits: {time: 2m, memory: 64Mi, output: 1Mi}")
	good := w.deploy("good", values{"value": "old"}, configMapTemplate)
	greedy := w.create("greedy", nil, `{{ range until 100000000 }}{{ end }}`)
	w.expect("the phase", w.AwaitReason(greedy, status.RenderLimitExceeded, "memory limit of 64Mi").Phase, status.Failed)
	w.AwaitReason(w.create("wordy", nil, `# {{ repeat 2000000 "a" }}`), status.RenderLimitExceeded, "output limit of 1Mi")
	for i := range 9 {
		w.Must(w.Client.Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: fmt.Sprint("large", i)}, Data: map[string][]byte{"key": make([]byte, 1e6)},
		}))
	}
	w.AwaitReason(w.create("curious", nil, `{{ $_ := lookup "v1" "Secret" .Release.Namespace "" }}`), status.RenderLimitExceeded, "Lookups may bring")

	w.operator.Restart()
	w.upgrade(good, values{"value": "new"})
	w.AwaitReason(greedy, status.RenderLimitExceeded)
	w.upgrade(greedy, nil, configMapTemplate)
	w.expect("the starts", strings.Count(w.operator.Log(), `"msg":"Starting",`), 2)
}

func TestRenderIsStopped(t *testing.T) {
	w := newWorld(t, "renderLimits: {time: 1h}")
	runAway := func(w world, ref harness.Ref) {
		w.operator.TakeRequests()
		w.change(ref, nil, endlessTemplate)
		w.Eventually(func() error {
			starts := count(w.operator.TakeRequests(), func(r harness.Request) bool { return strings.HasSuffix(r.Path, "/configmaps/started") })
			return harness.Expect("whether the render has started", starts > 0, true)
		})
	}
	ref := w.deploy("app", nil, configMapTemplate)

	w.scenario("by a newer spec", func(w world) {
		runAway(w, ref)
		w.upgrade(ref, values{"value": "corrected"}, configMapTemplate)
		w.expect("the history", w.History("app"), "1:superseded 2:deployed")
	})
	w.scenario("by a deletion", func(w world) {
		runAway(w, ref)
		w.Delete(ref)
		w.AwaitGone(ref)
		w.awaitNoRenderer()
	})
	w.scenario("by the operator's death", func(w world) {
		runAway(w, w.deploy("other", nil, configMapTemplate))
		renderers := w.operator.Children()
		w.expect("whether it has a process", len(renderers) > 0, true)
		w.operator.Kill()
		for _, renderer := range renderers {
			w.Eventually(func() error { return harness.Expect("whether the process runs", harness.IsRunning(renderer), false) })
		}
	})
}
