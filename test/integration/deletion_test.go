package integration

import (
	"fmt"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestDeletingTheNamespaceLeavesNothing(t *testing.T) {
	w := newWorld(t, "finalizer: WhenNeeded")
	for i := range 5 {
		w.deploy(fmt.Sprint("app", i), nil, clusterRoleTemplate, hookTemplate("pre-delete"))
	}
	w.Delete(core("Namespace", w.Namespace))
	for i := range 5 {
		w.AwaitGone(widget(fmt.Sprint("app", i)), clusterRole(fmt.Sprint(w.Namespace, "-app", i)))
	}
}

func TestInventoryOutlivesTheRecordsButCannotNameOthers(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, clusterRoleTemplate)
	w.deploy("other", nil, clusterRoleTemplate)
	own, theirs := clusterRole(w.Namespace+"-app"), clusterRole(w.Namespace+"-other")
	w.operator.Kill()
	inventory := w.Get(ref).GetAnnotations()[annotation.Inventory]
	w.Annotate(ref, annotation.Inventory, strings.TrimSuffix(inventory, "]")+","+strings.Replace(inventory[1:], own.Name, theirs.Name, 1))
	uid := w.uid(theirs)
	w.Delete(record("app", 1))
	w.Delete(ref)
	w.operator.Start()
	w.AwaitGone(ref, own)
	w.expectField(theirs, "metadata.uid", uid)
}

func TestFinalizerComesAndGoesWithTheNeedForIt(t *testing.T) {
	w := newWorld(t, "finalizer: WhenNeeded")
	ref := w.deploy("app", nil, configMapTemplate)
	w.expectField(ref, "metadata.finalizers", "")
	w.change(ref, nil, configMapTemplate, clusterRoleTemplate)
	w.AwaitField(ref, "metadata.finalizers.0", annotation.Finalizer)
	w.AwaitReason(ref, status.Healthy)
	w.change(ref, nil, configMapTemplate)
	w.AwaitField(ref, "metadata.finalizers", "")
	w.expectField(ref, "metadata.annotations", "")
	w.AwaitGone(clusterRole(w.Namespace + "-app"))
}

func TestChildWhoseKindIsGoneDoesNotBlockDeletion(t *testing.T) {
	w := newWorld(t)
	w.Apply(definition("Fleeting", "Namespaced", openSchema))
	ref := w.deploy("app", nil, configMapTemplate, "\n{apiVersion: test.example.com/v1, kind: Fleeting, metadata: {name: app}}")
	w.Delete(crdOf("Fleeting"))
	w.AwaitGone(crdOf("Fleeting"))
	w.Delete(ref)
	w.AwaitGone(ref, configMap("app"))
}

func TestBlockedUninstallSaysWhyAndEndsByItself(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, deploymentTemplate)
	lift := w.refuse("deployments", "request.operation != 'DELETE'", "'not on a Friday'")
	w.Delete(ref)
	w.AwaitReason(ref, status.UninstallFailed, "Deployment app", "not on a Friday")
	lift()
	w.AwaitGone(ref, deployment("app"), record("app", 1))
}

func TestKeptChildrenSurviveAndAreTakenBack(t *testing.T) {
	w := newWorld(t)
	named := func(name string, keep bool) string {
		if keep {
			name += ", annotations: {helm.sh/resource-policy: keep}"
		}
		return strings.Replace(configMapTemplate, "{{ .Release.Name }}", name, 1)
	}
	ref := w.deploy("app", nil, named("always", true), named("later", false), named("by-hand", false), named("plain", false))
	templates := []string{named("always", true), named("later", true), named("by-hand", false), named("plain", false)}
	w.change(ref, nil, templates...)
	w.AwaitReason(ref, status.Healthy)
	w.Annotate(configMap("by-hand"), "helm.sh/resource-policy", "keep")
	uids := map[string]string{}
	for _, name := range []string{"always", "later", "by-hand"} {
		w.AwaitField(configMap(name), "metadata.ownerReferences", "")
		uids[name] = w.uid(configMap(name))
	}
	w.Delete(ref)
	w.AwaitGone(ref, configMap("plain"))

	w.deploy("app", values{"value": "back"}, templates...)
	for name, uid := range uids {
		w.expectField(configMap(name), "metadata.uid", uid)
		w.expectField(configMap(name), "data.value", "back")
	}
}

func TestOrphanedReleaseLivesOn(t *testing.T) {
	for name, remove := range map[string]func(world){
		"cascade=orphan": func(w world) { w.Run("kubectl", "delete", "widget/app", "--cascade=orphan") },
		"cascade=orphan while the operator is down": func(w world) {
			w.operator.Kill()
			w.Run("kubectl", "delete", "widget/app", "--cascade=orphan", "--wait=false")
			w.AwaitField(widget("app"), "metadata.finalizers", "["+annotation.Finalizer+"]")
			w.operator.Start()
		},
		"cascade=orphan after the helm CLI, unseen": func(w world) {
			w.operator.Kill()
			w.helmDeploy("app", values{"value": "by hand"}, configMapTemplate, clusterRoleTemplate)
			w.Run("kubectl", "delete", "widget/app", "--cascade=orphan", "--wait=false")
			w.AwaitField(widget("app"), "metadata.finalizers", "["+annotation.Finalizer+"]")
			w.operator.Start()
		},
		"cascade=orphan after the helm CLI, with a child missing": func(w world) {
			w.operator.Kill()
			w.helmDeploy("app", nil, configMapTemplate, clusterRoleTemplate, deploymentTemplate)
			w.Delete(deployment("app"))
			w.Run("kubectl", "delete", "widget/app", "--cascade=orphan", "--wait=false")
			w.AwaitField(widget("app"), "metadata.finalizers", "["+annotation.Finalizer+"]")
			w.operator.Start()
		},
		"cascade=orphan during a migration": func(w world) {
			w.change(widget("app"), values{"manual": true}, configMapTemplate, clusterRoleTemplate, hookTemplate("pre-upgrade"))
			w.startHook("app")
			w.operator.Kill()
			w.Run("kubectl", "delete", "widget/app", "--cascade=orphan", "--wait=false")
			w.AwaitField(widget("app"), "metadata.finalizers", "["+annotation.Finalizer+"]")
			w.endHook(0)
			w.operator.Start()
		},
		"the policy, set while the operator is down": func(w world) {
			w.operator.Kill()
			w.Annotate(widget("app"), annotation.DeletionPolicy, "orphan")
			w.Delete(widget("app"))
			w.operator.Start()
		},
		"the policy, with cascade=foreground": func(w world) {
			w.Annotate(widget("app"), annotation.DeletionPolicy, "orphan")
			w.AwaitField(record("app", 1), "metadata.ownerReferences", "")
			w.Run("kubectl", "delete", "widget/app", "--cascade=foreground")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ref := w.deploy("app", nil, configMapTemplate, clusterRoleTemplate)
			role := clusterRole(w.Namespace + "-app")
			mapUID, roleUID := w.uid(configMap("app")), w.uid(role)
			remove(w)
			w.AwaitGone(ref)
			w.expectField(configMap("app"), "metadata.uid", mapUID)
			w.expectField(configMap("app"), "metadata.ownerReferences", "")
			w.expectField(role, "metadata.uid", roleUID)
			w.expectField(record("app", 1), "metadata.ownerReferences", "")
			w.expectContains("the history", w.History("app"), ":deployed")
		})
	}
}

func TestUninstallWaitHoldsTheResourceForItsChildren(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, configMapTemplate)
	w.Patch(configMap("app"), `{"metadata":{"finalizers":["test.example.com/hold"]}}`)
	w.Patch(ref, fmt.Sprintf(`{"metadata":{"finalizers":[%q],"annotations":{%q:"true"}}}`, annotation.LegacyFinalizer, annotation.UninstallWait))
	w.Delete(ref)
	w.AwaitReason(ref, status.Uninstalling)
	w.Patch(configMap("app"), `{"metadata":{"finalizers":null}}`)
	w.AwaitGone(ref, configMap("app"))
}

func TestPlainDeletionAfterTheHelmCLIStillUninstalls(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, configMapTemplate, clusterRoleTemplate)
	w.operator.Kill()
	w.helmDeploy("app", values{"value": "by hand"}, configMapTemplate, clusterRoleTemplate)
	w.Delete(ref)
	w.operator.Start()
	w.AwaitGone(ref, configMap("app"), clusterRole(w.Namespace+"-app"), record("app", 2))
}

func TestForegroundDeletionAfterTheHelmCLIStillUninstalls(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, configMapTemplate, deploymentTemplate, clusterRoleTemplate)
	w.operator.Kill()
	w.Delete(configMap("app")) // Helm makes it again, with no owner reference.
	w.Run("helm", "rollback", "app", "1")
	w.Run("kubectl", "delete", "widget/app", "--cascade=foreground", "--wait=false")
	w.AwaitGone(deployment("app"))
	w.AwaitField(ref, "metadata.finalizers", "["+annotation.Finalizer+"]")
	w.operator.Start()
	w.AwaitGone(ref, configMap("app"), clusterRole(w.Namespace+"-app"), record("app", 1), record("app", 2))
}

func TestDeletionAfterAnUnfinishedUpgradeRemovesTheObjectsOfBothRevisions(t *testing.T) {
	w := newPrivateSpace(t) // No garbage collector hides a leftover here.
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart())})
	ref := w.deploy("app", values{"value": "one"}, versioned...)
	w.operator.FailWhen(func(r harness.Request) bool {
		return r.IsWrite() && strings.HasSuffix(r.Path, "/configmaps")
	})
	w.change(ref, values{"value": "two"})
	w.AwaitReason(ref, status.ReleaseFailed, "create ConfigMap app-two")
	w.expectField(configMap("app-one"), "data.value", "one")

	w.Delete(ref)
	w.AwaitGone(ref)
	w.Must(w.onlyObjectsOf(nil))
}
