package integration

import (
	"fmt"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

const deployer = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}"

// grant gives the account deployer every right to these resources in a namespace.
func (w world) grant(in world, resources string) harness.Ref {
	w.T.Helper()
	in.Apply(fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: deployer}, rules: [{apiGroups: ["", apps, batch], resources: [%s], verbs: [get, list, create, patch, delete]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}, subjects: [{kind: ServiceAccount, name: deployer, namespace: %s}]}`, resources, w.Namespace))
	return harness.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding", Name: "deployer"}
}

func TestChartActsAsTheAccountOfItsNamespace(t *testing.T) {
	w := newSpace(t)
	neighbour := world{Space: env.NewSpace(t)}
	w.operator = w.StartOperator(harness.Config{
		Watches: watch("Widget", rawChart(), "serviceAccountName: deployer"), Env: []string{"WATCH_NAMESPACE=" + w.Namespace + "," + neighbour.Namespace},
	})
	account := "system:serviceaccount:" + w.Namespace + ":deployer"
	binding := w.grant(w, "configmaps, jobs")
	theirs := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: %s}, data: {value: guess}}", neighbour.Namespace)
	revoke := func(w world, lent harness.Ref, resource string) {
		neighbour.Delete(lent)
		w.Eventually(func() error {
			_, err := neighbour.Try("", "kubectl", "auth", "can-i", "get", resource, "--as", account)
			return harness.Expect("whether the right has gone", err != nil, true)
		})
	}

	w.scenario("the account is missing, and comes", func(w world) {
		ref := w.create("app", values{"value": "ours"}, hookTemplate("pre-install,pre-delete"), configMapTemplate)
		w.AwaitReason(ref, status.Forbidden, account, `cannot get resource "configmaps"`, "does not exist")
		w.put(deployer)
		w.AwaitReason(ref, status.Healthy)
		w.Delete(configMap("app"))
		w.AwaitField(configMap("app"), "data.value", "ours")
		for _, r := range w.operator.TakeWrites() {
			if isChild := strings.Contains(r.Path, "/configmaps") || strings.Contains(r.Path, "/jobs"); isChild != (r.As == account) {
				t.Errorf("%s was made as %q", r, r.As)
			}
		}
	})

	w.scenario("a right is missing, and comes", func(w world) {
		ref := w.create("workload", nil, deploymentTemplate)
		w.AwaitReason(ref, status.Forbidden, account, `cannot get resource "deployments"`)
		w.grant(w, "configmaps, jobs, deployments")
		w.AwaitReason(ref, status.Healthy)
	})

	w.scenario("another namespace is out of reach", func(w world) {
		neighbour.put("{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {key: private}}")
		w.AwaitReason(w.create("reader", nil, `{{ lookup "v1" "Secret" "`+neighbour.Namespace+`" "theirs" | toJson | fail }}`), status.Forbidden, account, `cannot get resource "secrets"`)
		w.AwaitReason(w.create("writer", nil, theirs), status.Forbidden, account, `cannot get resource "configmaps"`)
	})

	w.scenario("the right to a looked-up object goes", func(w world) {
		lent := w.grant(neighbour, "secrets")
		ref := w.deploy("follower", nil, `{{ $_ := lookup "v1" "Secret" "`+neighbour.Namespace+`" "theirs" }}`+configMapTemplate)
		revoke(w, lent, "secrets")
		neighbour.Patch(core("Secret", "theirs"), `{"stringData":{"key":"rotated"}}`)
		w.Eventually(func() error {
			found, _ := w.Status(ref)
			return harness.Expect("whether status names the right", strings.Contains(messageOf(found, status.ConditionIrreconcilable), `cannot get resource "secrets"`), true)
		})
		w.AwaitReason(ref, status.Healthy)
	})

	// A tenant who can write Secrets can write a release's record, and list in it what the mirror holds of others.
	w.scenario("the mirror tells nothing of another's object", func(w world) {
		lent := w.grant(neighbour, "configmaps")
		ref := w.deploy("spy", nil, theirs)
		revoke(w, lent, "configmaps")
		neighbour.Patch(configMap("theirs"), `{"metadata":{"annotations":{"meta.helm.sh/release-name":"neighbour"}},"data":{"value":"private"}}`)
		found := w.AwaitReason(ref, status.Forbidden, account)
		w.expect("whether status tells of the object", strings.Contains(fmt.Sprint(found.Conditions), "data.value"), false)

		w.Delete(ref)
		w.AwaitGone(ref)
		w.awaitEventAbout(ref, "LeftBehind", "ConfigMap theirs stays in namespace "+neighbour.Namespace)
		neighbour.expectField(configMap("theirs"), "data.value", "private")
	})

	w.scenario("the rights go before the resource", func(w world) {
		orphan := w.createAs(widget("orphan"), map[string]string{annotation.DeletionPolicy: "orphan"}, nil, configMapTemplate)
		w.AwaitReason(orphan, status.Healthy)
		w.Delete(binding)
		w.Delete(core("ServiceAccount", "deployer"))
		w.AwaitReason(w.create("probe", nil, configMapTemplate), status.Forbidden)
		w.Delete(widget("app"))
		w.Delete(orphan)
		w.AwaitGone(widget("app"), configMap("app"), record("app", 1), orphan)
		w.awaitEventAbout(widget("app"), "LeftBehind", "Delete hooks that have not run are skipped")
		w.expectField(configMap("orphan"), "metadata.name", "orphan")
	})

	w.scenario("the namespace is deleted", func(w world) {
		neighbour.put(deployer)
		neighbour.grant(neighbour, "configmaps, jobs")
		neighbour.deploy("app", nil, hookTemplate("pre-delete"), configMapTemplate)
		w.Delete(core("Namespace", neighbour.Namespace))
		w.AwaitGone(core("Namespace", neighbour.Namespace))
	})
}

func TestAccountIsRefusedForAKindWithoutNamespaces(t *testing.T) {
	w := newSpace(t)
	config := harness.Config{Watches: watch("Lofty", rawChart(), "serviceAccountName: deployer"), Env: []string{"POD_NAMESPACE=" + w.Namespace}}
	w.operator = w.StartOperator(config)
	w.Apply(definition("Lofty", "Cluster", openSchema))
	w.AwaitReason(w.createAs(custom("Lofty", "app"), nil, nil, configMapTemplate), status.Forbidden, "serviceAccountName", "needs a kind with namespaces")
	w.operator.Kill()
	w.expectContains("the error", fmt.Sprint(w.operator.TryStart()), "has no namespace to take the account from")
}
