package integration

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestHealthIsWhatAnOwnerWouldSay(t *testing.T) {
	w := newWorld(t, "progressDeadline: 1h")
	// The deadline is cut short only after the rollout, since a busy machine could miss any short one.
	expectNoRollback := func(w world, ref harness.Ref) {
		w.T.Helper()
		w.Annotate(ref, annotation.ProgressDeadline, "1ms")
		w.operator.Pass(ref)
		w.expect("the history", w.History(ref.Name), "1:superseded 2:deployed")
	}

	w.scenario("a StatefulSet that updates on delete needs a ready pod", func(w world) {
		template := strings.NewReplacer("kind: Deployment", "kind: StatefulSet", "\nspec:", "\nspec:\n  updateStrategy: {type: OnDelete}").Replace(deploymentTemplate)
		ref := w.create("sealed", values{"image": "manual"}, template)
		w.AwaitField(ref, "status.replicas", "1")
		w.AwaitReason(ref, status.Progressing, "StatefulSet sealed")
		w.Patch(core("Pod", "sealed-0"), `{"metadata":{"labels":{"test.example.com/manual":"false"}}}`)
		w.AwaitReason(ref, status.Healthy)
		// The old pod is meant to stay until someone deletes it.
		w.upgrade(ref, values{"image": "app:2"})
		expectNoRollback(w, ref)
	})

	w.scenario("a paused Deployment gets a new image", func(w world) {
		ref := w.deploy("paused", nil, deploymentTemplate)
		w.upgrade(ref, values{"image": "app:2"}, strings.Replace(deploymentTemplate, "\nspec:", "\nspec:\n  paused: true", 1))
		expectNoRollback(w, ref)
		w.expectField(deployment("paused"), "spec.template.spec.containers.0.image", "app:2")
	})

	w.scenario("a claim waits for a CronJob's first pod", func(w world) {
		ref := w.deploy("backup", nil, deploymentTemplate)
		w.upgrade(ref, values{"image": "app:2"}, deploymentTemplate, claimOfClass(w.storageClass("late", "WaitForFirstConsumer")), `
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: "0 0 29 2 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: backup, image: "backup:1"}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: backup}}]`)
		expectNoRollback(w, ref)
		w.expectField(core("PersistentVolumeClaim", "backup"), "status.phase", string(corev1.ClaimPending))
	})

	w.scenario("a child gives its observed generation as text", func(w world) {
		w.put(definition("Rollout", "Namespaced", openSchema))
		ref := w.deploy("rollout", nil, "{apiVersion: test.example.com/v1, kind: Rollout, metadata: {name: rollout}}")
		w.patchSubresource(custom("Rollout", "rollout"), "status", `{"status":{"observedGeneration":"1","conditions":[{"type":"Ready","status":"False"}]}}`)
		w.AwaitReason(ref, status.Progressing, "Rollout rollout")
		w.patchSubresource(custom("Rollout", "rollout"), "status", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
		w.AwaitReason(ref, status.Healthy)
	})

	w.scenario("an outage after a good upgrade beside lasting drift is not rolled back", func(w world) {
		ref := w.deploy("outage", nil, deploymentTemplate, claimOfClass(w.classWithVolume("outage")))
		w.expandClaim("outage")
		w.awaitDrifted(ref, "PersistentVolumeClaim outage")
		w.upgrade(ref, values{"image": "app:2"})

		var pods corev1.PodList
		w.Must(w.Client.List(w.T.Context(), &pods, client.InNamespace(w.Namespace), client.MatchingLabels{"app": "outage"}))
		for _, pod := range pods.Items {
			if pod.Spec.Containers[0].Image == "app:2" {
				w.patchSubresource(core("Pod", pod.Name), "status", `{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`)
			}
		}
		w.AwaitField(ref, "status.readyReplicas", "0")
		expectNoRollback(w, ref)
		w.expectField(ref, "status.lastHealthyRevision", "2")
	})
}
