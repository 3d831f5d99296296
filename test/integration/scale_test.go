package integration

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func autoscaler(name string) harness.Ref {
	return harness.Ref{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Name: name}
}

// scaleEveryWay takes a WebApp of app:1 with the worker queue through each kind of scaling, and leaves it with two pods.
func (w world) scaleEveryWay(ref harness.Ref) {
	w.T.Helper()
	web, queue := deployment(ref.Name), deployment(ref.Name+"-queue")
	template := w.Field(web, "spec.template")
	w.change(ref, values{"replicas": 3, "workers": queueWorker(2)})
	w.AwaitField(web, "status.readyReplicas", "3")
	w.AwaitField(queue, "status.readyReplicas", "2")
	w.AwaitField(harness.Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Name: ref.Name}, "spec.maxUnavailable", "1")

	w.change(ref, values{"autoscaling": values{"maxReplicas": 5}})
	w.AwaitField(autoscaler(ref.Name), "spec.minReplicas", "3")
	w.change(ref, values{"stopped": true})
	w.AwaitField(web, "spec.replicas", "0")
	w.AwaitField(queue, "spec.replicas", "0")
	w.AwaitGone(autoscaler(ref.Name))

	w.operator.Restart()
	w.change(ref, values{"stopped": false, "replicas": 2, "autoscaling": nil})
	w.AwaitField(web, "status.readyReplicas", "2")
	w.AwaitField(queue, "status.readyReplicas", "2")
	w.expectField(web, "spec.template", template)
}

func scalableApp() values {
	return values{"workers": queueWorker(1), "resources": values{"requests": values{"cpu": "1m"}}, "migration": migrates}
}

func TestScalingIsNotDeploying(t *testing.T) {
	w := newAppWorld(t)
	// deploy also returns a function that counts the migrations since the first.
	deploy := func(w world, name string) (harness.Ref, func() int) {
		ref := w.deployApp(name, scalableApp())
		jobs := w.followJobs(name)
		return ref, func() int { return len(strings.Fields(jobs())) }
	}

	w.scenario("after a failed migration", func(w world) {
		ref, migrations := deploy(w, "held")
		w.change(ref, values{"image": broken})
		w.AwaitReason(ref, status.HookFailed)
		w.scaleEveryWay(ref)
		w.Patch(deployment(ref.Name), `{"spec":{"replicas":1}}`)
		w.AwaitField(deployment(ref.Name), "spec.replicas", "2")
		w.AwaitReason(ref, status.HookFailed)
		w.expect("the migrations", migrations(), 1)
		w.awaitDeploys(ref, "2:Failed 1:Succeeded")
		w.expectField(ref, "status.image", "app:1")
	})

	w.scenario("after a rollback", func(w world) {
		ref, migrations := deploy(w, "undone")
		w.change(ref, values{"image": broken, "migration": values{"image": "app:2"}, "replicas": 4})
		w.AwaitReason(ref, status.RolledBack)
		w.AwaitField(deployment(ref.Name), imageField, "app:1")
		w.expectField(deployment(ref.Name), "spec.replicas", "4")
		w.scaleEveryWay(ref)
		w.AwaitReason(ref, status.RolledBack)
		w.expect("the migrations", migrations(), 1)
		w.awaitDeploys(ref, "3:Succeeded 2:RolledBack 1:Succeeded")
	})

	w.scenario("while a migration hangs", func(w world) {
		ref, migrations := deploy(w, "hung")
		w.hangMigration(ref)
		w.scaleEveryWay(ref)
		w.change(ref, values{"podLabels": nil})
		w.AwaitReason(ref, status.HookRunning, "A newer spec waits for it")
		w.setMigration(ref, corev1.PodSucceeded)
		w.AwaitReason(ref, status.Healthy)
		w.expectField(deployment(ref.Name), imageField, "app:2")
		w.expectField(deployment(ref.Name), "spec.replicas", "2")
		w.expect("the migrations", migrations(), 1)
	})
}

func TestScalingKeepsHistoryAndHolds(t *testing.T) {
	w := newAppWorld(t)

	w.scenario("many scalings push no deploy out", func(w world) {
		ref := w.deployApp("busy", nil)
		w.upgrade(ref, values{"image": "app:2"})
		w.upgrade(ref, values{"image": "app:3"})
		for i := range 11 {
			w.change(ref, values{"replicas": 2 + i%2})
			w.AwaitField(ref, "status.deployedRelease.revision", fmt.Sprint(4+i))
		}
		w.awaitDeploys(ref, "3:Succeeded 2:Succeeded 1:Succeeded")
		w.Annotate(ref, annotation.RollbackTo, "2")
		w.AwaitField(deployment(ref.Name), imageField, "app:2")
		w.expectField(ref, "spec.replicas", "2")
	})

	w.scenario("starting what has never migrated is a deploy", func(w world) {
		jobs := w.followJobs("late")
		ref := w.createAs(webApp("late"), nil, values{"image": broken, "stopped": true, "migration": migrates})
		w.AwaitReason(ref, status.Stopped)
		w.change(ref, values{"stopped": false})
		w.AwaitReason(ref, status.HookFailed)
		w.change(ref, values{"replicas": 2})
		w.AwaitReason(ref, status.HookFailed)
		w.operator.Pass(ref)
		w.expectField(deployment(ref.Name), "spec.replicas", "0")
		w.expect("the migrations", len(strings.Fields(jobs())), 1)
	})

	w.scenario("a start with a new version never starts the old one", func(w world) {
		ref := w.deployApp("offline", nil)
		w.change(ref, values{"stopped": true})
		w.AwaitField(ref, "status.replicas", "0")
		w.change(ref, values{"stopped": false, "image": "app:2", "migration": migrates, "podLabels": manualPods})
		w.setMigration(ref, corev1.PodRunning)
		w.AwaitReason(ref, status.HookRunning)
		w.operator.Restart()
		w.setMigration(ref, corev1.PodSucceeded)
		w.AwaitField(deployment(ref.Name), imageField, "app:2")
		w.expectField(deployment(ref.Name), "metadata.generation", "3") // It was made, stopped and upgraded.
	})

	w.scenario("a refused rollback-to spares the next spec", func(w world) {
		ref := w.deployApp("first", nil)
		w.Annotate(ref, annotation.RollbackTo, annotation.Previous)
		w.AwaitReason(ref, status.InvalidAnnotation, "no deploy in the history")
		w.upgrade(ref, values{"image": "app:2"})
		w.expectField(ref, "spec.image", "app:2")
		w.expect("the request", w.Get(ref).GetAnnotations()[annotation.RollbackTo], "")
	})

	w.scenario("a pause holds it back", func(w world) {
		ref := w.deployApp("paused", nil)
		w.Annotate(ref, annotation.Paused, "true")
		w.change(ref, values{"replicas": 2})
		w.AwaitReason(ref, status.Paused)
		w.expectField(deployment(ref.Name), "spec.replicas", "1")
		w.Annotate(ref, annotation.Paused, "")
		w.AwaitField(ref, "status.readyReplicas", "2")
	})
}

// Any chart gets this by naming its values.
func TestScalingAnotherChartChangesNoSecret(t *testing.T) {
	w := newSpace(t)
	chart := w.rawChartWith(map[string]string{"Chart.yaml": "{apiVersion: v2, name: raw, version: 1.0.0, annotations: {myapp.example.com/scale-values: replicas}}"})
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart)})
	const random = "\n{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {password: {{ randAlpha 20 | b64enc }} }}"
	ref := w.deploy("app", nil, random, deploymentTemplate, hookTemplate("pre-upgrade"))
	password, jobs := w.Field(core("Secret", "app"), "data.password"), w.followJobs("app")
	w.upgrade(ref, values{"replicas": 3})
	w.expectField(deployment("app"), "spec.replicas", "3")
	w.operator.Restart()
	w.operator.Pass(ref)
	w.expectField(core("Secret", "app"), "data.password", password)
	w.expect("the hooks", jobs(), "")
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
	w.expectContains("helm get values", w.Run("helm", "get", "values", "app"), "replicas: 3")
}
