package integration

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestAdoptionNoticesAChangedSubchart(t *testing.T) {
	w := newSpace(t)
	// The random value keeps the operator from telling by the output alone, and Helm's record holds no subcharts.
	chart := func(image string) string {
		return w.rawChartWith(map[string]string{
			"charts/sub/Chart.yaml":         "{apiVersion: v2, name: sub, version: 1.0.0}",
			"charts/sub/templates/map.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {image: "` + image + `", salt: {{ randAlpha 20 }}}}`,
		})
	}
	w.Run("helm", "install", "app", chart("app:1"))
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart("app:2"))})
	ref := w.createAs(widget("app"), map[string]string{annotation.Adopt: "true"}, nil)
	w.AwaitReason(ref, status.Healthy)
	w.operator.Pass(ref)
	w.expectField(configMap("app"), "data.image", "app:2")
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}

func TestWhatTheHelmCLILeavesIsReadRightly(t *testing.T) {
	w := newWorld(t)

	w.scenario("the hooks of an uninstalled release are replaced", func(w world) {
		templates := []string{configMapTemplate, namedConfigMap("left-settings", "helm.sh/hook: pre-install"), `
apiVersion: v1
kind: ServiceAccount
metadata: {name: left, annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: before-hook-creation}}`}
		w.helmDeploy("left", values{"value": "helm's"}, templates...)
		w.Run("helm", "uninstall", "left")
		account := core("ServiceAccount", "left")
		leftover := w.uid(account)
		w.deploy("left", values{"value": "ours"}, templates...)
		w.expect("whether the account is a new one", w.uid(account) != leftover, true)
		w.expectField(configMap("left-settings"), "data.value", "ours")
	})

	w.scenario("a new lock on an old release is respected", func(w world) {
		templates := []string{hookTemplate("pre-upgrade"), configMapTemplate}
		ref := w.deploy("old", values{"value": "ours"}, templates...)
		// Helm copies this label to the revision that it makes.
		w.Patch(record("old", 1), fmt.Sprintf(`{"metadata":{"labels":{"modifiedAt":"%d"}}}`, time.Now().Add(-time.Hour).Unix()))
		theirs, err := json.Marshal(withTemplates(values{"value": "theirs", "manual": true}, templates))
		w.Must(err)
		done := make(chan error, 1)
		go func() {
			_, err := w.Try(string(theirs), "helm", "upgrade", "old", rawChart(), "--values", "-")
			done <- err
		}()
		w.AwaitReason(ref, status.ReleaseBusy, "revision 2")
		w.operator.Pass(ref)
		w.expect("the history", w.History("old"), "1:deployed 2:pending-upgrade")
		w.exitHook("old", 0)
		w.Must(<-done)
		w.AwaitHistory("old", "1:superseded 2:superseded 3:deployed")
	})
}

// Up to version 1.26, the SDK put no owner reference on a release's records.
func TestReleaseOfAnOldSDKIsTakenOver(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart()), Stock: true})
	live := w.create("live", values{"value": "old"}, configMapTemplate, clusterRoleTemplate)
	deleted := w.create("deleted", values{"value": "old"}, configMapTemplate, clusterRoleTemplate)
	for _, ref := range []harness.Ref{live, deleted} {
		w.AwaitField(ref, "status.deployedRelease.name", ref.Name)
		w.AwaitField(ref, "metadata.finalizers.0", annotation.Finalizer)
	}
	w.operator.Kill()
	for _, ref := range []harness.Ref{live, deleted} {
		w.Patch(record(ref.Name, 1), `{"metadata":{"ownerReferences":null}}`)
	}
	w.Delete(deleted)
	w.operator.Config.Stock = false
	w.operator.Start()
	awaitUninstalled := func(w world, ref harness.Ref) {
		w.T.Helper()
		w.AwaitGone(ref, configMap(ref.Name), clusterRole(w.Namespace+"-"+ref.Name))
		w.AwaitHistory(ref.Name, "")
	}

	w.scenario("with no revision", func(w world) {
		w.AwaitReason(live, status.Healthy)
		w.expect("the history", w.History("live"), "1:deployed")
		w.upgrade(live, values{"value": "new"})
		w.expectField(configMap("live"), "data.value", "new")
		w.Delete(live)
		awaitUninstalled(w, live)
	})

	w.scenario("only to be uninstalled", func(w world) { awaitUninstalled(w, deleted) })
}

func TestAllNamespacesAreWatchedWithRightsToSecretsInSome(t *testing.T) {
	w := newSpace(t)
	closed := world{Space: env.NewSpace(t)}
	// The kind is this test's own, or an operator for all namespaces would act on the Widgets of other tests.
	w.put(definition("Tenant", "Namespaced", openSchema))
	w.put(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [
  {apiGroups: [test.example.com], resources: [tenants, tenants/status, tenants/finalizers], verbs: ["*"]},
  {apiGroups: [""], resources: [configmaps, events], verbs: ["*"]}]}`, w.Namespace))
	w.put(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, w.Namespace))
	w.operator = w.StartOperator(harness.Config{
		Watches: watch("Tenant", rawChart()), Env: []string{"WATCH_NAMESPACE="},
		User: w.userWith(`[{apiGroups: [""], resources: [secrets], verbs: ["*"]}]`, w.Space),
	})

	ref := custom("Tenant", "app")
	closed.AwaitReason(closed.createAs(ref, nil, nil, configMapTemplate), status.Forbidden, "secrets")
	w.AwaitReason(w.createAs(ref, nil, values{"value": "old"}, configMapTemplate), status.Healthy)
	w.upgrade(ref, values{"value": "new"})
	w.Delete(configMap("app"))
	w.AwaitField(configMap("app"), "data.value", "new")
	w.Delete(ref)
	w.AwaitGone(ref, configMap("app"), record("app", 1), record("app", 2))
}
