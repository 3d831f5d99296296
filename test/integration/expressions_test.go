package integration

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// engineTemplate is a Widget that no operator serves, and so stands for any custom kind. A test writes its status.
const engineTemplate = `
apiVersion: test.example.com/v1
kind: Widget
metadata: {name: {{ .Release.Name }}-engine, labels: {unserved: "true"}}
spec: {size: {{ .Values.size | default 1 }}}`

// engineKeys are those of a watch that judges engineTemplate.
var engineKeys = []string{
	"selector: {matchExpressions: [{key: unserved, operator: DoesNotExist}]}",
	`health: [{group: test.example.com, kind: Widget, name: "*-engine", ready: self.status.size == self.spec.size, failed: "self.status.?broken.orValue(false)"}]`,
}

func (w world) setEngine(release, fields string) {
	w.T.Helper()
	engine := widget(release + "-engine")
	w.uid(engine)
	w.patchSubresource(engine, "status", `{"status":`+fields+`}`)
}

func TestHealthRulesAndOutputs(t *testing.T) {
	w := newWorld(t, append([]string{`outputs: {
    leader: "children.filter(c, c.kind == 'Widget')[0].status.leader",
    size: {type: integer, expression: "children.filter(c, c.kind == 'Widget')[0].status.size"},
    secrets: "children.filter(c, c.kind == 'Secret').map(c, [c.metadata.name, dyn(has(c.data))])",
    copied: "children.filter(c, c.kind == 'ConfigMap')[0].data.value", name: resource.metadata.name}`}, engineKeys...)...)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {key: {{ .Values.value }}}}"
	ref := w.create("app", values{"size": 3, "value": "hunter22"}, engineTemplate, configMapTemplate, "\n"+secret)

	// To kstatus, an object with no status is current.
	found := w.AwaitReason(ref, status.Progressing, "Widget app-engine is not ready", "no such key: status")
	w.expect("what is said of missing fields", messageOf(found, status.ConditionOutputFailed), "")
	w.expectField(ref, "status.outputs", "map[copied:"+redact.Mask+" name:app secrets:[[keys false]]]")

	w.setEngine("app", `{"size":2,"leader":"a","phase":"Growing"}`)
	w.AwaitReason(ref, status.Progressing, "health[0].ready", "Growing")
	w.setEngine("app", `{"size":3}`)
	w.AwaitReason(ref, status.Healthy)
	w.expectField(ref, "status.outputs.size", "3")

	w.Annotate(ref, annotation.Paused, "true")
	w.setEngine("app", `{"leader":"b"}`)
	w.AwaitField(ref, "status.outputs.leader", "b")
	w.Annotate(ref, annotation.Paused, "")

	w.operator.Pass(ref)
	w.operator.Restart()
	w.operator.TakeRequests()
	w.operator.Pass(ref)
	w.expectNone("writes after a restart", w.operator.TakeWrites())

	w.setEngine("app", `{"size":"many"}`)
	w.awaitCondition(ref, status.ConditionOutputFailed, "outputs.size of watches.yaml: it gives a value of type string, but must give one of type integer")
	w.expectField(ref, "status.outputs.leader", "b")
	w.setEngine("app", `{"size":3,"broken":true}`)
	w.AwaitReason(ref, status.Unhealthy, "health[0].failed")
	w.awaitCondition(ref, status.ConditionOutputFailed, "")
}

func TestCRDThatRefusesAnOutputCostsNoStatus(t *testing.T) {
	w := newSpace(t)
	w.Apply(definition("Typed", "Namespaced", `{type: object, properties: {spec: `+openSchema+`,
  status: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {outputs: {type: object, properties: {name: {type: integer}}}}}}}`))
	w.operator = w.StartOperator(harness.Config{Watches: watch("Typed", rawChart(), "outputs: {name: resource.metadata.name}")})
	found := w.AwaitReason(w.createAs(custom("Typed", "app"), nil, nil, configMapTemplate), status.Healthy)
	w.expectContains("the condition", messageOf(found, status.ConditionOutputFailed), "The CRD refuses the outputs")
}

// namedHook is hookTemplate under another name, with an image from the value of that name.
func namedHook(name, events string) string {
	return strings.NewReplacer("-hook\n", "-"+name+"\n", `"hook:1"`, `"hook:{{ .Values.`+name+` | default 1 }}"`).Replace(hookTemplate(events))
}

func TestDeferredHooks(t *testing.T) {
	w := newWorld(t, append([]string{"wait: true", "test: true", "maxConcurrentReconciles: 1"}, engineKeys...)...)
	templates := []string{engineTemplate, configMapTemplate, namedHook("seed", "post-install"), namedHook("post", "post-upgrade"), namedHook("test", "test"), namedHook("undo", "post-rollback")}
	deploy := func(w world, name string) harness.Ref {
		ref := w.create(name, values{"value": "good"}, templates...)
		w.setEngine(name, `{"size":1}`)
		w.AwaitReason(ref, status.Healthy)
		return ref
	}

	w.scenario("they wait for health, through a restart and a correction", func(w world) {
		jobs := w.followJobs("a")
		ref := w.create("a", values{"value": "first"}, templates...)
		w.AwaitReason(ref, status.Progressing, "a-engine")
		w.deploy("beside", nil, configMapTemplate) // The one worker is free.
		w.Delete(configMap("a"))
		w.AwaitField(configMap("a"), "data.value", "first")
		w.operator.Restart()
		w.change(ref, values{"size": 2})
		w.AwaitHistory("a", "1:superseded 2:deployed")
		w.operator.Pass(ref)
		w.expect("the hooks before health", jobs(), "")

		w.Annotate(ref, annotation.Paused, "true")
		w.setEngine("a", `{"size":2}`)
		w.AwaitReason(ref, status.Paused)
		w.Annotate(ref, annotation.Paused, "")
		w.expect("the trusted revision", w.AwaitReason(ref, status.Healthy).LastHealthyRevision, 2)
		w.operator.Restart()
		w.operator.Pass(ref)
		w.expect("the hooks", jobs(), "seed post test")
	})

	w.scenario("a failed test rolls an upgrade back, once", func(w world) {
		ref := deploy(w, "b")
		jobs := w.followJobs("b")
		w.change(ref, values{"value": "bad", "test": "broken"})
		w.AwaitHistory("b", "1:superseded 2:superseded 3:deployed")
		w.AwaitReason(ref, status.TestFailed, "Test Job b-test failed", "revision 1", "kubectl logs")
		w.expectField(configMap("b"), "data.value", "good")
		w.AwaitField(ref, "status.history.1.outcome", "RolledBack")
		w.AwaitField(job("b-undo"), "status.succeeded", "1")
		w.operator.Restart()
		w.operator.Pass(ref)
		w.expect("the hooks", jobs(), "post test undo")
		w.upgrade(ref, values{"test": "fixed"})
		w.expectField(configMap("b"), "data.value", "bad")
	})

	w.scenario("a first install whose test fails is held until it is asked again", func(w world) {
		jobs := w.followJobs("c")
		ref := w.create("c", values{"manual": true}, configMapTemplate, namedHook("test", "test"))
		w.AwaitReason(ref, status.HookRunning, "c-test")
		w.exitHook("c", 1)
		w.AwaitReason(ref, status.TestFailed)
		w.Run("helm", "test", "c", "--filter", "name=none")
		w.operator.Pass(ref)
		w.expect("the trusted revision", w.AwaitReason(ref, status.TestFailed).LastHealthyRevision, 0)
		w.expectField(ref, "status.history.0.outcome", "Failed")
		w.Annotate(ref, annotation.RetryAt, "now")
		w.AwaitReason(ref, status.HookRunning, "c-test")
		w.exitHook("c", 0)
		w.AwaitReason(ref, status.Healthy)
		w.expect("the hooks", jobs(), "test test")
		w.Delete(ref)
		w.AwaitGone(ref, job("c-test"))
	})

	w.scenario("a newer spec waits for the hook that is running, after a restart too", func(w world) {
		jobs := w.followJobs("d")
		ref := w.create("d", values{"manual": true, "value": "first"}, configMapTemplate, namedHook("seed", "post-install"), namedHook("test", "test"))
		w.startHook("d")
		w.operator.Kill()
		w.change(ref, values{"manual": false, "value": "second"})
		w.operator.Start()
		w.AwaitReason(ref, status.HookRunning, "A newer spec waits")
		w.expectField(configMap("d"), "data.value", "first")
		w.exitHook("d", 0)
		w.AwaitReason(ref, status.Healthy)
		w.expectField(configMap("d"), "data.value", "second")
		w.expect("the hooks", jobs(), "seed test")
	})

	w.scenario("a deletion does not wait for a test", func(w world) {
		role := strings.Replace(clusterRoleTemplate, "metadata: {", "metadata: {annotations: {helm.sh/hook: test, helm.sh/hook-weight: '-1'}, ", 1)
		ref := w.create("e", values{"manual": true}, configMapTemplate, role, namedHook("test", "test"))
		w.startHook("e")
		w.uid(clusterRole(w.Namespace + "-e"))
		w.Delete(ref)
		w.AwaitGone(ref, configMap("e"), job("e-test"), clusterRole(w.Namespace+"-e"))
	})

	w.scenario("a test that is refused is tried again, and its version is no way back", func(w world) {
		ref := deploy(w, "f")
		lift := w.refuse("jobs", "request.name != 'f-test' || request.operation == 'DELETE'", "'no tests today'")
		w.change(ref, values{"value": "untested"})
		w.AwaitReason(ref, status.ReleaseFailed, "no tests today")
		liftToo := w.refuse("configmaps", "request.dryRun || object == null || object.?data.value.orValue('') != 'refused'", "'not that value'")
		// The first policy already answers the probe by which refuse waits.
		w.Eventually(func() error {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, GenerateName: "probe-"}, Data: map[string]string{"value": "refused"}}
			return harness.Expect("whether the second policy is in force", w.Client.Create(w.T.Context(), probe) != nil, true)
		})
		w.change(ref, values{"value": "refused"})
		w.AwaitField(configMap("f"), "data.value", "good")
		liftToo()
		lift()
		w.AwaitReason(ref, status.Healthy)
	})
}

func TestWithoutAutoRollbackAFailedUpgradeStays(t *testing.T) {
	w := newWorld(t, "autoRollback: false", "test: true", "progressDeadline: 1s")
	ref := w.deploy("app", values{"value": "old"}, configMapTemplate, deploymentTemplate, namedHook("post", "post-upgrade"), namedHook("test", "test"))
	for i, c := range []struct {
		spec   values
		reason status.Reason
	}{
		{values{"value": "hook", "post": "broken"}, status.HookFailed},
		{values{"value": "test", "post": "1", "test": "broken"}, status.TestFailed},
		{values{"value": "rollout", "test": "1", "image": "manual"}, status.ProgressDeadlineExceeded},
	} {
		w.change(ref, c.spec)
		w.AwaitReason(ref, c.reason)
		w.operator.Pass(ref)
		w.expectField(configMap("app"), "data.value", c.spec["value"].(string))
		w.expect("the revisions", len(strings.Fields(w.History("app"))), i+2)
	}
}
