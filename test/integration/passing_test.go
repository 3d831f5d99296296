package integration

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestOneFailedReadChangesNoStatus(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, configMapTemplate, deploymentTemplate)
	for _, path := range []string{"/secrets", "/secrets/sh.helm.release.v1.app.v1", "/configmaps"} {
		w.operator.Kill()
		w.operator.TakeRequests()
		var reads atomic.Int32
		w.operator.FailWhen(func(r harness.Request) bool {
			// The preload and streamed lists fall back on other reads, so they have to fail before a pass can meet a failure.
			return isPreload(r) || r.Query.Has("sendInitialEvents") || strings.HasSuffix(r.Path, path) && reads.Add(1) == 1
		})
		w.operator.Start()
		w.Eventually(func() error { return harness.Expect("whether "+path+" was read again", reads.Load() > 1, true) })
		w.operator.AwaitIdle(1)
		w.expectNone("write after a failed read of "+path, w.operator.TakeWrites())
	}
	w.AwaitReason(ref, status.Healthy)
}

func TestChildThatCannotBeReadHoldsUpNothingElse(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "old"}, configMapTemplate, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}")
	w.operator.Kill()
	w.operator.FailWhen(func(r harness.Request) bool { return strings.Contains(r.Path, "/serviceaccounts") })
	w.operator.Start()
	w.Delete(configMap("app"))
	w.AwaitField(configMap("app"), "data.value", "old")
	w.change(ref, values{"value": "new"})
	w.AwaitField(configMap("app"), "data.value", "new")
}

func TestTroubleThatMayPassIsNotStalled(t *testing.T) {
	w := newWorld(t)
	w.operator.FailWhen(func(r harness.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/configmaps")
	})
	ref := w.create("app", nil, configMapTemplate)
	w.expect("the phase", w.AwaitReason(ref, status.ReleaseFailed, "ConfigMap app").Phase, status.Pending)
	w.operator.Inject(nil)
	w.AwaitReason(ref, status.Healthy)
}
