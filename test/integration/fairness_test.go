package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestNamespaceWhoseWritesHangDelaysNoOther(t *testing.T) {
	const workers = 2
	stuck := newSpace(t)
	other := world{Space: env.NewSpace(t)}
	stuck.operator = stuck.StartOperator(harness.Config{
		Watches: watch("Widget", rawChart(), fmt.Sprint("maxConcurrentReconciles: ", workers)), Env: []string{"WATCH_NAMESPACE=" + stuck.Namespace + "," + other.Namespace},
	})
	ref := other.deploy("app", values{"value": "old"}, configMapTemplate)
	names := strings.Fields("a b c d e f g h")
	for _, name := range names {
		stuck.deploy(name, values{"value": "ours"}, configMapTemplate)
	}

	var hanging atomic.Int32
	release := make(chan struct{})
	stuck.operator.Inject(func(r harness.Request) harness.Fault {
		if r.Method == http.MethodPatch && strings.Contains(r.Path, stuck.Namespace+"/configmaps") {
			hanging.Add(1)
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return harness.NoFault
	})
	for _, name := range names {
		stuck.Patch(configMap(name), `{"data":{"value":"drifted"}}`)
	}
	stuck.Eventually(func() error { return harness.Expect("the writes that hang", hanging.Load(), workers) })

	other.Delete(configMap("app"))
	other.AwaitField(configMap("app"), "data.value", "old")
	other.upgrade(ref, values{"value": "new"})
	stuck.expect("the writes that hang", hanging.Load(), int32(workers))
	close(release)
	for _, name := range names {
		stuck.AwaitField(configMap(name), "data.value", "ours")
	}
}

func TestWatchesDoNotGrowWithHooks(t *testing.T) {
	w := newWorld(t)
	w.deploy("first", nil, hookTemplate("pre-install"), configMapTemplate)
	w.operator.TakeRequests()
	const hooks = 12
	for i := range hooks {
		w.create(fmt.Sprint("app", i), values{"manual": true}, hookTemplate("pre-install"), configMapTemplate)
	}
	for i := range hooks {
		w.AwaitReason(widget(fmt.Sprint("app", i)), status.HookRunning)
	}
	// This is known only from the hook's pod.
	w.failPull(client.MatchingLabels{"hook": "app0"})
	w.AwaitReason(widget("app0"), status.ImagePullFailed)
	w.expect("the watches that were opened", count(w.operator.TakeRequests(), func(r harness.Request) bool { return r.Watch && !isOfNames(r) }), 0)

	var jobs batchv1.JobList
	w.Must(w.Client.List(t.Context(), &jobs, client.InNamespace(w.Namespace)))
	w.expect("the Jobs", len(jobs.Items), hooks+1)
	w.exitHook("app1", 0)
	w.AwaitReason(widget("app1"), status.Healthy)
}
