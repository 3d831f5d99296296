package integration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func (w world) awaitFailures(atLeast int) {
	w.T.Helper()
	w.Eventually(func() error {
		failures := w.operator.Metric("helm_operator_actions_total", `result="failure"`)
		return harness.Expect("the number of failed actions", min(failures, atLeast), atLeast)
	})
}

func TestRejectedUpgradeChangesNothingAndHealsByItself(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "old"}, configMapTemplate, deploymentTemplate)
	lift := w.refuse("deployments", "object.spec.replicas < 2", "'one replica is enough'")
	w.change(ref, values{"value": "new", "replicas": 2})

	found := w.AwaitReason(ref, status.ReleaseFailed, "Deployment app", "one replica is enough")
	w.expect("the phase", found.Phase, status.Failed)
	w.expect("whether it is available", meta.IsStatusConditionTrue(found.Conditions, status.ConditionAvailable), true)
	w.expect("the SDK's reason", meta.FindStatusCondition(found.Conditions, status.ConditionReleaseFailed).Reason, status.UpgradeError)
	w.awaitFailures(2)
	w.expect("the history", w.History("app"), "1:deployed")
	w.expectField(configMap("app"), "data.value", "old")

	// The version that serves is still defended.
	w.Delete(configMap("app"))
	w.AwaitField(configMap("app"), "data.value", "old")

	lift()
	found = w.AwaitReason(ref, status.Healthy)
	w.expect("whether ReleaseFailed is gone", meta.FindStatusCondition(found.Conditions, status.ConditionReleaseFailed) == nil, true)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
	w.AwaitEvents(string(status.ReleaseFailed), 1)
}

func TestPassesDoNotHastenARetry(t *testing.T) {
	w := newWorld(t)
	ref := w.create("app", nil, `{{ fail "not today" }}`)
	w.AwaitReason(ref, status.ReleaseFailed, "raw/templates/objects.yaml:1", "not today")
	// After the third failure, the next attempt is further off than any number of passes takes.
	w.awaitFailures(3)
	for range 3 {
		w.operator.Pass(ref)
	}
	w.expect("the attempts", w.operator.Metric("helm_operator_actions_total"), 3)
	w.Annotate(ref, annotation.RetryAt, "now")
	w.awaitFailures(4)
}

func TestImmutableFieldIsNamedAndNothingIsHalfApplied(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "old"}, configMapTemplate, deploymentTemplate)
	w.change(ref, values{"value": "new"}, configMapTemplate, strings.ReplaceAll(deploymentTemplate, "{app: {{ .Release.Name }}", "{app: other"))
	w.AwaitReason(ref, status.ReleaseFailed, "Deployment app", "spec.selector", "immutable")
	w.expectField(configMap("app"), "data.value", "old")
	w.expect("the history", w.History("app"), "1:deployed")
}

func TestUpgradeThatFailsHalfwayIsPatchedBackAndKeepsItsClaims(t *testing.T) {
	w := newWorld(t)
	ref := w.create("app", values{"value": "old"}, configMapTemplate, claimTemplate, deploymentTemplate)
	claim, added := core("PersistentVolumeClaim", "app"), core("PersistentVolumeClaim", "added")
	uid := w.uid(claim)
	w.AwaitHistory("app", "1:deployed")
	w.Patch(claim, `{"spec":{"volumeName":"bound"}}`)
	lift := w.refuse("deployments", "request.dryRun || object.spec.replicas < 2", "'refused only for real'")
	w.operator.TakeRequests()

	w.change(ref, values{"value": "new", "replicas": 2},
		configMapTemplate, claimTemplate, strings.Replace(claimTemplate, "{{ .Release.Name }}", "added", 1), deploymentTemplate)
	w.AwaitReason(ref, status.ReleaseFailed, "refused only for real")
	w.Eventually(func() error { return harness.Expect("whether it rolled back", len(w.Events("RolledBack")) > 0, true) })
	w.AwaitField(configMap("app"), "data.value", "old")
	w.expectField(claim, "metadata.uid", uid)
	w.expectField(claim, "spec.volumeName", "bound")
	w.expectField(added, "metadata.name", "added")
	for _, r := range w.operator.TakeWrites() {
		if (r.Replaces || r.Method == http.MethodDelete) && !strings.Contains(r.Path, "sh.helm.release") && !strings.HasSuffix(r.Path, "/status") {
			t.Errorf("a failure led to %s", r)
		}
	}
	lift()
	w.AwaitField(deployment("app"), "spec.replicas", "2")
}

func TestLostRecordsAndAFailingInstallLeaveTheObjects(t *testing.T) {
	w := newWorld(t)
	ref := w.create("app", nil, claimTemplate, deploymentTemplate)
	claim := core("PersistentVolumeClaim", "app")
	claimUID, deploymentUID := w.uid(claim), w.uid(deployment("app"))
	w.AwaitHistory("app", "1:deployed")
	w.operator.Kill()
	w.Delete(record("app", 1))
	w.change(ref, values{"replicas": -1})
	w.operator.Start()

	w.AwaitReason(ref, status.ReleaseFailed, "spec.replicas")
	w.awaitFailures(2)
	w.expect("the history", w.History("app"), "1:failed")
	w.change(ref, values{"replicas": 2})
	w.AwaitHistory("app", "1:failed 2:deployed")
	w.expectField(claim, "metadata.uid", claimUID)
	w.expectField(deployment("app"), "metadata.uid", deploymentUID)
}

func TestBadRolloutIsUndoneOnceAcrossRestarts(t *testing.T) {
	w := newWorld(t, "progressDeadline: 1h", "maxHistory: 2")
	ref := w.deploy("app", nil, deploymentTemplate)
	w.change(ref, values{"image": "manual"})
	w.failPull(client.MatchingLabels{"app": "app"})
	w.AwaitReason(ref, status.ImagePullFailed, "manual", "no such image", "old pods are still serving")
	// More revisions than the history holds must not cost the last healthy one.
	for _, value := range []string{"a", "b"} {
		w.change(ref, values{"value": value})
		w.AwaitReason(ref, status.ImagePullFailed)
	}
	w.AwaitHistory("app", "1:superseded 4:deployed")

	w.operator.Restart()
	w.Annotate(ref, annotation.ProgressDeadline, "1ms")
	w.AwaitReason(ref, status.RolledBack, "Revision 4", "to revision 1")
	w.AwaitField(deployment("app"), "spec.template.spec.containers.0.image", "app:1")
	w.AwaitField(ref, "status.lastHealthyRevision", "5")
	w.AwaitHistory("app", "1:superseded 5:deployed")
	w.expect("the rollbacks", w.operator.Metric("helm_operator_rollbacks_total"), 1)
	w.operator.Restart()
	w.operator.Pass(ref)
	w.AwaitReason(ref, status.RolledBack)
	w.expect("the history", w.History("app"), "1:superseded 5:deployed")

	w.Annotate(ref, annotation.RetryAt, "again")
	w.AwaitField(ref, "status.deployedRelease.revision", "7")
	w.AwaitReason(ref, status.RolledBack, "Revision 6")
	w.Annotate(ref, annotation.ProgressDeadline, "")
	w.change(ref, values{"image": "app:2"})
	w.AwaitReason(ref, status.Healthy)
}

func TestCorrectedSpecDoesNotWaitForTheDeadline(t *testing.T) {
	w := newWorld(t, "progressDeadline: 1h")
	ref := w.deploy("app", nil, deploymentTemplate)
	w.change(ref, values{"image": "manual"})
	w.AwaitReason(ref, status.Progressing)
	w.change(ref, values{"image": "app:2"})
	w.AwaitReason(ref, status.Healthy)
	w.expect("the history", w.History("app"), "1:superseded 2:superseded 3:deployed")
}

func TestScalingIsNeverRolledBack(t *testing.T) {
	w := newWorld(t, "progressDeadline: 1ms")
	ref := w.deploy("app", nil, deploymentTemplate)
	w.refuse("pods", "false", "'no more pods'")
	w.change(ref, values{"replicas": 3})
	w.AwaitReason(ref, status.PodsRejected, "no more pods")
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}

func TestFirstRolloutPastItsDeadlineIsFailedAndKept(t *testing.T) {
	w := newWorld(t, "progressDeadline: 1ms")
	ref := w.create("app", values{"image": "manual"}, deploymentTemplate)
	w.expect("the phase", w.AwaitReason(ref, status.ProgressDeadlineExceeded, "Deployment app").Phase, status.Failed)
	w.expect("the history", w.History("app"), "1:deployed")
	w.change(ref, values{"image": "app:2"})
	w.AwaitReason(ref, status.Healthy)
}

func TestFailedChildIsNamed(t *testing.T) {
	w := newWorld(t)
	ref := w.create("app", values{"manual": true}, strings.Replace(hookTemplate(""), `helm.sh/hook: ""`, "", 1))
	w.endHook(1)
	w.expect("the phase", w.AwaitReason(ref, status.Unhealthy, "Job app-hook").Phase, status.Failed)
	w.change(ref, nil, configMapTemplate)
	w.AwaitReason(ref, status.Healthy)
}

func TestMissingAPIIsReportedAndAwaited(t *testing.T) {
	w := newWorld(t)
	ref := w.create("app", nil, "{apiVersion: test.example.com/v1, kind: Latecomer, metadata: {name: app}}")
	w.AwaitReason(ref, status.APIMissing, "Latecomer")
	w.Apply(definition("Latecomer", "Namespaced", openSchema))
	w.AwaitReason(ref, status.Healthy)
	w.expect("the history", w.History("app"), "1:deployed")
}

func TestSecretDataIsNowhereToBeRead(t *testing.T) {
	const own, lookedUp, inValues = "own-s3cret-text", "looked-up-s3cret", "values-s3cret"
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{
		Watches: watch("Widget", rawChart(), "overrideValues: {fromEnv: $HIDDEN}"),
		Env:     []string{"HIDDEN=" + own}, Args: []string{"--zap-log-level=20"},
	})
	secret := `
apiVersion: v1
kind: Secret
metadata: {name: app}
stringData: {key: {{ .Values.fromEnv }}, value: {{ .Values.value }}}`
	var shown []string
	fail := func(ref harness.Ref, fragment string) {
		shown = append(shown, fmt.Sprint(w.AwaitReason(ref, status.ReleaseFailed, fragment, "[redacted]")))
	}
	ref := w.deploy("app", values{"value": "one"}, secret)
	w.expectContains("status.deployedRelease.manifest", w.Field(ref, "status.deployedRelease.manifest"), "key: '[redacted]'")
	w.Patch(core("Secret", "app"), `{"stringData":{"key":"other"}}`)
	w.AwaitEvents("DriftRepaired", 1)

	w.refuse("secrets", "object.metadata.name != 'app'", "'will not store ' + object.data.key")
	w.change(ref, values{"value": "two"})
	fail(ref, "will not store")
	w.Apply("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {key: " + lookedUp + "}}")
	fail(w.create("reader", nil, `{{ (lookup "v1" "Secret" .Release.Namespace "source").data.key | b64dec | print "found " | fail }}`), "found")
	fail(w.create("leaker", values{"password": inValues}, `{{ print "weak: " .Values.password | fail }}`), "weak")
	w.AwaitEvents("ReleaseFailed", 3)

	everything := fmt.Sprint(shown, w.Events(""), w.operator.Log(), w.operator.Metrics())
	for _, text := range []string{own, lookedUp, inValues} {
		if strings.Contains(everything, text) || strings.Contains(everything, base64.StdEncoding.EncodeToString([]byte(text))) {
			t.Errorf("%s can be read in status, events, the log or metrics", text)
		}
	}
}

func TestBadAnnotationIsReportedAndDoesNotBlockDeletion(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, configMapTemplate)
	w.Annotate(ref, annotation.ReconcilePeriod, "soon")
	w.AwaitReason(ref, status.InvalidAnnotation, annotation.ReconcilePeriod, `"soon"`)
	w.Delete(ref)
	w.AwaitGone(ref, configMap("app"), record("app", 1))
}

func TestOneResourceCannotHoldUpAnother(t *testing.T) {
	w := newWorld(t, "maxConcurrentReconciles: 1")
	hung := w.create("hung", values{"manual": true}, hookTemplate("pre-install"), configMapTemplate)
	w.startHook("hung")
	w.AwaitReason(hung, status.HookRunning)
	w.AwaitReason(w.create("broken", nil, "{{ .Values.a.b.c }}"), status.ReleaseFailed, "nil pointer")
	w.AwaitReason(w.create("shapeless", nil, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: 7}}"), status.ReleaseFailed)
	w.AwaitReason(w.create("endless", nil, "{{ tpl .Values.template . }}"), status.RenderLimitExceeded)
	w.deploy("well", nil, configMapTemplate)
	w.AwaitReason(hung, status.HookRunning)
	w.expect("the failed resources", w.operator.Metric("helm_operator_resources", `phase="Failed"`), 3)
}

func TestInstallThatLacksItsConfigurationFailsAtTheDeadline(t *testing.T) {
	w := newWorld(t)
	ref := w.create("app", values{"image": "manual"}, deploymentTemplate)
	w.setPod(client.MatchingLabels{"app": "app"}, corev1.PodPending,
		corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: `secret "db" not found`}})
	w.expect("the phase", w.AwaitReason(ref, status.ConfigMissing, `secret "db"`).Phase, status.Pending)
	w.Annotate(ref, annotation.ProgressDeadline, "1ms")
	w.AwaitField(ref, "status.phase", string(status.Failed))
	w.AwaitReason(ref, status.ConfigMissing)
	w.expect("the history", w.History("app"), "1:deployed")
}
