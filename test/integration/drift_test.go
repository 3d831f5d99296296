package integration

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestDriftIsRepairedWithAnEventAndNoRevision(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart()), Args: []string{"--reconcile-period=0"}})
	ref := w.deploy("app", values{"value": "ours"}, configMapTemplate, deploymentTemplate, clusterRoleTemplate, `
apiVersion: v1
kind: Secret
metadata: {name: app, namespace: {{ .Release.Namespace }}}
stringData: {key: ours}`)
	role := clusterRole(w.Namespace + "-app")
	const container = "spec.template.spec.containers.0."
	for i, c := range []struct {
		child                     harness.Ref
		patch, field, want, named string
	}{
		{configMap("app"), `{"data":{"value":"theirs","added":"stays"}}`, "data.value", "ours", "ConfigMap app: data.value"},
		{configMap("app"), `{"metadata":{"labels":null},"data":{"value":"hidden"}}`, "data.value", "ours", "metadata.labels"},
		{configMap("app"), `{"metadata":{"ownerReferences":null}}`, "metadata.ownerReferences.0.name", "app", "metadata.ownerReferences"},
		{core("Secret", "app"), `{"data":{"key":null}}`, "data.key", "b3Vycw==", "Secret app: data.key"},
		{core("Secret", "app"), "", "data.key", "b3Vycw==", "Secret app: (the whole object)"},
		{role, `{"rules":[]}`, "rules.0.verbs.0", "get", "rules"},
		{role, "", "rules.0.verbs.0", "get", role.Name + ": (the whole object)"},
		{deployment("app"), `{"spec":{"replicas":4}}`, "spec.replicas", "1", "Deployment app: spec.replicas"},
		{
			deployment("app"),
			`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:1","env":[{"name":"MODE","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}]}]}}}}`,
			container + "env.0.value", "test", "env[0].value",
		},
	} {
		if c.patch == "" {
			w.Delete(c.child)
		} else {
			w.Patch(c.child, c.patch)
		}
		w.AwaitField(c.child, c.field, c.want)
		w.expectContains("the events", strings.Join(w.AwaitEvents("DriftRepaired", i+1), "\n"), c.named)
	}
	w.AwaitReason(ref, status.Healthy)
	w.expectField(configMap("app"), "data.added", "stays")
	w.expect("the history", w.History("app"), "1:deployed")
	w.expect("the repairs counted", w.operator.Metric("helm_operator_drift_repairs_total"), 9)
}

func TestReplacedChildIsTakenBackUnlessAnotherReleaseHasIt(t *testing.T) {
	w := newWorld(t)
	free := w.deploy("free", values{"value": "ours"}, configMapTemplate)
	claimed := w.deploy("claimed", values{"value": "ours"}, configMapTemplate)
	w.operator.Kill()
	w.Delete(configMap("free"))
	w.Delete(configMap("claimed"))
	w.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: free}, data: {value: theirs}}")
	w.helmDeploy("other", nil, "{apiVersion: v1, kind: ConfigMap, metadata: {name: claimed}, data: {value: theirs}}")
	w.operator.Start()

	w.AwaitField(configMap("free"), "data.value", "ours")
	w.AwaitReason(claimed, status.NameConflict, "ConfigMap claimed")
	w.Delete(free)
	w.Delete(claimed)
	w.AwaitGone(free, claimed, configMap("free"))
	w.expectField(configMap("claimed"), "data.value", "theirs")
}

func TestAddedContainerIsLeft(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, deploymentTemplate)
	w.Run("kubectl", "patch", "deployment/app", "-p", `{"spec":{"template":{"spec":{"containers":[{"name":"proxy","image":"proxy:1"}]}}}}`)
	w.AwaitField(deployment("app"), "status.observedGeneration", "2")
	w.operator.Pass(ref)
	w.AwaitReason(ref, status.Healthy)
	w.expectField(deployment("app"), "metadata.generation", "2")
	w.expect("the repairs", w.operator.Metric("helm_operator_drift_repairs_total"), 0)
}

const autoscalerTemplate = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}, minReplicas: 4, maxReplicas: 9}`

func TestReplicasAreLeftToAnAutoscalerOfSomeoneElses(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, deploymentTemplate)
	w.Apply(autoscalerTemplate)
	w.AwaitField(ref, "status.readyReplicas", "4")
	w.change(ref, values{"image": "app:2"})
	w.AwaitReason(ref, status.Healthy)
	w.expectField(deployment("app"), "spec.replicas", "4")
	w.expect("the repairs", w.operator.Metric("helm_operator_drift_repairs_total"), 0)

	w.Delete(harness.Ref{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Name: "app"})
	w.AwaitField(deployment("app"), "spec.replicas", "1")
}

func TestHandingReplicasToTheChartsAutoscalerDoesNotResetThem(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"replicas": 6}, deploymentTemplate)
	w.change(ref, nil, strings.Replace(deploymentTemplate, "replicas: {{ .Values.replicas | default 1 }}", "", 1), autoscalerTemplate)
	w.AwaitReason(ref, status.Healthy)
	w.expectField(deployment("app"), "spec.replicas", "6")
	w.expectField(deployment("app"), "metadata.generation", "1")
}

func TestFieldThatTheServerRewritesCausesNoLoop(t *testing.T) {
	w := newSpace(t)
	w.startCounted("Widget")
	// The API server drops the unknown field, as a webhook might rewrite one.
	ref := w.deploy("app", nil, configMapTemplate+"\nunknown: field", deploymentTemplate)
	w.AwaitEvents("Installed", 1)
	w.operator.Pass(ref)
	w.operator.TakeRequests()
	w.Patch(configMap("app"), `{"metadata":{"labels":{"a":"b"}}}`)
	w.Patch(deployment("app"), `{"metadata":{"labels":{"a":"b"}}}`)
	w.operator.Pass(ref)
	w.expectNone("requests", w.operator.TakeRequests())
	w.expect("the repairs", w.operator.Metric("helm_operator_drift_repairs_total"), 0)
}

func TestContestedFieldBacksOffAndNamesItsManager(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "ours"}, configMapTemplate)
	w.Eventually(func() error {
		w.Patch(configMap("app"), `{"data":{"value":"theirs"}}`)
		found, _ := w.Status(ref)
		if found.Ready().Reason == string(status.DriftContested) {
			w.expectContains("the message", found.Ready().Message, "changed by a-person")
			w.expectContains("the message", found.Ready().Message, "data.value")
		}
		return harness.Expect("the reason", found.Ready().Reason, string(status.DriftContested))
	})
	w.AwaitReason(ref, status.Healthy)
	w.AwaitField(configMap("app"), "data.value", "ours")
	w.AwaitEvents("DriftRepaired", 4)
}

func TestDriftIgnoreLeavesFieldsAndKindsAlone(t *testing.T) {
	w := newWorld(t, "driftIgnore: [{kind: ConfigMap, paths: [/data/value]}, {group: apps, kind: Deployment}]")
	ref := w.deploy("app", nil, strings.Replace(configMapTemplate, "{value:", "{other: ours, value:", 1), deploymentTemplate)
	w.Patch(deployment("app"), `{"spec":{"replicas":2}}`)
	w.Patch(configMap("app"), `{"data":{"value":"theirs","other":"theirs"}}`)
	w.AwaitField(configMap("app"), "data.other", "ours")
	w.AwaitField(ref, "status.readyReplicas", "2")
	w.expectField(configMap("app"), "data.value", "theirs")
	w.Delete(deployment("app"))
	w.AwaitReason(ref, status.Progressing, "Deployment app does not exist")
}

func TestPausedResourceIsReportedButNotTouched(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "old"}, configMapTemplate, deploymentTemplate)
	w.Annotate(ref, annotation.Paused, "true")
	w.change(ref, values{"value": "new"})
	found := w.AwaitReason(ref, status.Paused)
	w.expect("the condition Paused", meta.IsStatusConditionTrue(found.Conditions, status.ConditionPaused), true)
	w.Patch(deployment("app"), `{"spec":{"replicas":3}}`)
	w.AwaitField(ref, "status.readyReplicas", "3")
	w.expectField(configMap("app"), "data.value", "old")
	w.Delete(ref)
	w.AwaitGone(ref, configMap("app"), deployment("app"))
}

func TestUnwatchedChildrenAreRepairedEachPeriod(t *testing.T) {
	w := newWorld(t, "watchDependentResources: false", "reconcilePeriod: 1h")
	ref := w.deploy("app", values{"value": "ours"}, configMapTemplate)
	w.Patch(configMap("app"), `{"data":{"value":"theirs"}}`)
	w.operator.Pass(ref)
	w.expectField(configMap("app"), "data.value", "theirs")
	w.Annotate(ref, annotation.ReconcilePeriod, "200ms")
	w.AwaitField(configMap("app"), "data.value", "ours")
	w.Delete(configMap("app"))
	w.AwaitField(configMap("app"), "data.value", "ours")
}
