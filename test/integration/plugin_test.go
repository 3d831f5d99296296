package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// person runs the plugin with the rights of one of the roles that we ship, and no others.
type person struct{ kubeconfig string }

func (w world) personWith(role string) person {
	w.T.Helper()
	w.Apply(w.ReadFile("config/default/user_roles.yaml"))
	name := w.Namespace + "-" + role
	_, kubeconfig, err := w.AddUser(name)
	w.Must(err)
	w.Run("kubectl", "create", "rolebinding", role, "--clusterrole="+role, "--user="+name)
	w.Eventually(func() error {
		_, err := w.Try("", "kubectl", "auth", "can-i", "get", "webapps.myapp.example.com", "--as="+name)
		return err
	})
	return person{kubeconfig}
}

func (p person) runs(w world, command string) *harness.Plugin {
	w.T.Helper()
	return p.pipes(w, "", command)
}

func (p person) pipes(w world, stdin, command string) *harness.Plugin {
	w.T.Helper()
	return w.StartPlugin(p.kubeconfig, stdin, strings.Fields(command)...)
}

func appFile(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: myapp.example.com/v1, kind: WebApp, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

func TestPluginDeploys(t *testing.T) {
	w := newAppWorld(t)
	editor, admin := w.personWith("webapp-editor"), person{w.Kubeconfig}

	w.scenario("a bad day", func(w world) {
		ref := webApp("shop")
		editor.pipes(w, appFile("shop", "image: 'app:1', args: [old], migration: {image: 'app:1', command: [up]}"), "deploy -f -").Exits(0, "shop serves app:1 (revision 1)")
		w.change(ref, values{"replicas": 3})
		editor.pipes(w, appFile("shop", "image: '"+broken+"'"), "deploy -f -").Exits(1, "shop has failed", "exit code 1", "webapp-log-reader")
		w.expectField(ref, "spec.args", "")
		w.AwaitReason(ref, status.RolledBack)
		editor.runs(w, "status shop").Exits(0, "Failed (RolledBack)", "app:1", "kubectl webapp rollback")
		editor.runs(w, "history wa/shop").Exits(0, "RolledBack", "args, image, migration changed")
		editor.runs(w, "__complete status s").Exits(0, "shop\n")
		editor.runs(w, "__complete rollback shop --to=").Exits(0, "1\tapp:1, Succeeded\n")
		editor.runs(w, "restart shop").Exits(0, "not waited for")
		w.expectField(deployment("shop"), imageField, "app:1")
		editor.runs(w, "logs shop").Exits(1, "webapp-log-reader")
		editor.runs(w, "run shop -- sh").Exits(1, "webapp-runner")
		editor.runs(w, "rollback shop --to 99").Exits(1, `"99" is neither previous nor a revision`)
		w.AwaitReason(ref, status.RolledBack)

		w.Patch(ref, `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"apps"}}}`)
		var summary struct{ Phase, Image string }
		w.Must(json.Unmarshal([]byte(editor.runs(w, "rollback shop -o json").Exits(0, "Flux owns shop", "which changes args, image, migration")), &summary))
		w.expect("the summary", fmt.Sprint(summary), "{Running app:1}")
		w.expectField(ref, "spec.args", "[old]")
		w.expectField(ref, "spec.replicas", "3")
		// What the rollback brought back is the file's to remove.
		w.Apply(appFile("shop", "image: 'app:2'"))
		w.expectField(ref, "spec", "map[image:app:2 replicas:3]")
	})

	w.scenario("by image", func(w world) {
		editor.runs(w, "deploy blog --image app:1 --port 8080").Exits(0, "Created")
		editor.runs(w, "deploy blog --image app:${TAG} --wait=false").Exits(0, "has a variable")
		editor.runs(w, "deploy blog --image app:2").Exits(0, "serves app:2")
		w.expectField(webApp("blog"), "spec.port", "8080")
		editor.runs(w, "wait blog --trusted --timeout 3s").Exits(1, "--timeout has passed")
		w.change(webApp("blog"), values{"rollout": values{"watchSeconds": 1}})
		editor.runs(w, "wait blog --trusted").Exits(0)
		w.expectField(webApp("blog"), "status.lastHealthyRevision", w.Field(webApp("blog"), "status.deployedRelease.revision"))
	})

	w.scenario("a refusal applies nothing", func(w world) {
		const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: db}}\n"
		admin.pipes(w, secret+appFile("good", "image: a")+appFile("bad", "image: a, replicas: 0, resources: {limits: {memory: 1GB}}")+appFile("typo", "image: a, prot: 1"), "deploy -f -").
			Exits(1, "must be a quantity such as", "set spec.stopped", `unknown field "spec.prot"`)
		w.expectField(core("Secret", "db"), "metadata.name", "")
		w.expectField(webApp("good"), "metadata.name", "")
		admin.pipes(w, appFile("good", "image: a, envFrom: [{secretRef: {name: db}}]")+secret, "deploy -f -").Exits(0, "Secret db: Applied")
		w.expect("the history", w.History("good"), "1:deployed")
		admin.pipes(w, appFile("good", "image: a, prot: 1"), "deploy -f -").Exits(1, "is refused:\n  unknown field \"spec.prot\"")
		admin.pipes(w, appFile("good", "image: b")+"---\n{apiVersion: v1, kind: Secret, metadata: {name: other}}\n---\n{apiVersion: example.com/v1, kind: WebApp, metadata: {name: b}}", "deploy -f -").
			Exits(1, "no matches for kind")
		w.expectField(core("Secret", "other"), "metadata.name", "")
	})
}

func TestPluginWaits(t *testing.T) {
	w := newAppWorld(t)
	editor := w.personWith("webapp-editor")
	const rollouts = "metadata.generation"

	w.scenario("for a change of only a Secret", func(w world) {
		secret := w.putSecret("rotated", "first")
		w.deployApp("rotated", values{"envFrom": secretRef(secret.Name)})
		w.operator.Kill()
		w.Patch(secret, `{"stringData":{"KEY":"second"}}`)
		wait := editor.runs(w, "wait rotated")
		w.Eventually(func() error {
			return harness.Expect("whether it has asked", w.Get(webApp("rotated")).GetAnnotations()[annotation.SyncAt] != "", true)
		})
		w.operator.Start()
		wait.Exits(0, "(revision 2)")
		w.Patch(secret, `{"stringData":{"KEY":"third"}}`)
		editor.runs(w, "wait rotated").Exits(0, "(revision 3)")
		w.personWith("webapp-viewer").runs(w, "wait rotated").Exits(0, "Without the right to patch")
	})

	w.scenario("past an older failure", func(w world) {
		secret := w.putSecret("mended", "wrong")
		ref := w.deployApp("mended", values{"envFrom": secretRef(secret.Name)})
		w.hangMigration(ref)
		w.Run("kubectl", "delete", "jobs", "-l", "app.kubernetes.io/instance=mended")
		editor.runs(w, "wait mended").Exits(1, "HookFailed", "was deleted")
		editor.runs(w, "logs mended --migration").Exits(1, "has left no log")
		w.Patch(secret, `{"stringData":{"KEY":"right"}}`)
		wait := editor.runs(w, "wait mended")
		wait.AwaitOutput("Waiting for hook")

		w.change(ref, values{"stopped": true})
		wait.Exits(0, "mended is stopped")
		editor.runs(w, "migrate mended").Exits(1, "is stopped")
	})

	w.scenario("for a restart and a migration", func(w world) {
		ref := w.deployApp("again", values{"migration": migrates, "workers": queueWorker(1)})
		jobs := w.followJobs(ref.Name)
		editor.runs(w, "restart again").Exits(0, "again serves")
		for _, name := range []string{"again", "again-queue"} {
			w.expectField(deployment(name), rollouts, "2")
			w.expectField(deployment(name), "status.observedGeneration", "2")
			w.expectField(deployment(name), "status.replicas", "1")
		}
		w.expect("the migrations", jobs(), "")
		editor.runs(w, "migrate again").Exits(0, "again serves")
		w.expect("the migrations", len(strings.Fields(jobs())), 1)
		w.expect("the ReplicaSets", len(strings.Fields(w.Run("kubectl", "get", "replicasets", "-o", "name", "-l", w.Field(ref, "status.selector")))), 2)
		w.awaitCondition(ref, status.ConditionModified, "")
	})

	w.scenario("not for the spec of someone else", func(w world) {
		ref := w.deployApp("raced", values{"workers": queueWorker(1)})
		deploy := editor.runs(w, "deploy raced --image app:2 --trusted")
		deploy.AwaitOutput("has yet to stay up")
		w.upgrade(ref, values{"replicas": 2, "workers": queueWorker(2)})
		w.change(ref, values{"image": "app:3"})
		deploy.Exits(1, "someone else has changed the spec of raced meanwhile (image)")
	})

	w.scenario("not for what cannot come", func(w world) {
		ref := w.deployApp("stuck", nil)
		w.operator.Kill()
		editor.runs(w, "restart stuck --timeout 3s").Exits(1, "withdrawn")
		w.expect("the request", w.Get(ref).GetAnnotations()[annotation.RestartAt], "")
		w.operator.Start()

		w.Annotate(ref, annotation.Paused, "true")
		editor.runs(w, "deploy stuck --image app:2").Exits(1, "stuck is paused")
		editor.runs(w, "rollback stuck").Exits(1, "stuck is paused")
		w.change(ref, values{"migration": migrates, "podLabels": manualPods})
		w.Annotate(ref, annotation.Paused, "")
		w.setMigration(ref, corev1.PodRunning)
		wait := editor.runs(w, "wait stuck")
		wait.AwaitOutput("Waiting for hook")
		w.Delete(ref)
		wait.Exits(1, "has been deleted")
		editor.runs(w, "status stuck").Exits(1, "not found in the namespace")
	})
}
