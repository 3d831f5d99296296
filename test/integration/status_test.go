package integration

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestStatusTellsWhatTheAuthorNeedsToKnow(t *testing.T) {
	w := newWorld(t)
	expectManifestLeftOut := func(w world, ref harness.Ref) {
		w.T.Helper()
		found := w.AwaitReason(ref, status.Healthy)
		w.expect("the size of the manifest in status", len(w.Field(ref, "status.deployedRelease.manifest")), 0)
		w.expectContains("the condition Deployed", messageOf(found, status.ConditionDeployed), "too large")
	}

	w.scenario("an unknown field is reported", func(w world) {
		ref := w.deploy("typo", nil, configMapTemplate+"\ndatta: {}")
		w.expect("the event's type", w.awaitEventAbout(ref, "UnknownField", "datta").Type, corev1.EventTypeWarning)
		w.upgrade(ref, nil, configMapTemplate+"\nimutable: true")
		w.awaitEventAbout(ref, "UnknownField", "imutable")
	})

	// etcd stores an object of 1.5 MiB at most.
	w.scenario("a manifest that does not fit is left out", func(w world) {
		large := func(name string) string {
			return strings.Replace(namedConfigMap(name, ""), ".Values.value", `repeat (int .Values.size) "x"`, 1)
		}
		ref := w.create("large", values{"size": 800_000}, large("large-a"), large("large-b"))
		expectManifestLeftOut(w, ref)
		w.upgrade(ref, values{"size": 1})
		w.expectContains("the manifest that fits", w.Field(ref, "status.deployedRelease.manifest"), "large-a")
	})

	w.scenario("a manifest that does not fit beside the spec is left out", func(w world) {
		expectManifestLeftOut(w, w.create("spec", values{"value": strings.Repeat("x", 900_000)}, configMapTemplate))
	})
}

func TestStatusStaysTrueWhileADeletionIsBlocked(t *testing.T) {
	w := newWorld(t, "finalizer: WhenNeeded")

	w.scenario("by a hook", func(w world) {
		ref := w.deploy("hooked", values{"manual": true}, deploymentTemplate, hookTemplate("pre-delete"))
		expectServing := func(found status.Status) {
			w.T.Helper()
			w.expect("whether it is available", meta.IsStatusConditionTrue(found.Conditions, status.ConditionAvailable), true)
			w.expect("the ready replicas", found.ReadyReplicas, int32(1))
		}
		w.Delete(ref)
		expectServing(w.AwaitReason(ref, status.HookRunning))
		w.exitHook("hooked", 1)
		expectServing(w.AwaitReason(ref, status.UninstallFailed))
	})

	heldByAnother := func(w world, ref harness.Ref, remove func(harness.Ref)) {
		held := w.Get(ref)
		w.Patch(ref, fmt.Sprintf(`{"metadata":{"finalizers":["%s"]}}`, strings.Join(append(held.GetFinalizers(), "test.example.com/hold"), `","`)))
		remove(ref)
		w.AwaitGone(deployment(ref.Name))
		w.AwaitField(ref, "metadata.finalizers", "[test.example.com/hold]")
		w.Eventually(func() error {
			found, _ := w.Status(ref)
			claimsToRun := found.Phase == status.Running || found.ReadyReplicas > 0 ||
				meta.IsStatusConditionTrue(found.Conditions, status.ConditionReady) || meta.IsStatusConditionTrue(found.Conditions, status.ConditionAvailable)
			return harness.Expect(fmt.Sprintf("whether %+v claims that it runs", found), claimsToRun, false)
		})
		w.operator.Pass(ref)
		w.expectField(deployment(ref.Name), "metadata.name", "")
	}

	w.scenario("by another's finalizer after the uninstall", func(w world) {
		heldByAnother(w, w.deploy("uninstalled", nil, deploymentTemplate, clusterRoleTemplate), w.Delete)
	})

	w.scenario("by another's finalizer after the garbage collector", func(w world) {
		heldByAnother(w, w.deploy("collected", nil, deploymentTemplate), w.deleteInForeground)
	})
}
