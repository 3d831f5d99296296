package integration

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func webApp(name string) harness.Ref {
	return harness.Ref{APIVersion: "myapp.example.com/v1", Kind: "WebApp", Name: name}
}

const frontend = "{apiVersion: myapp.example.com/v1, kind: WebApp, metadata: {name: frontend}, spec: {image: 'nginx:1.27', replicas: %d}}"

// The operator runs in an empty folder here, so the watch and the chart are the built-in ones.
func TestWebAppFromApplyToDeletion(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{})
	app, service := webApp("frontend"), core("Service", "frontend")

	w.Apply(fmt.Sprintf(frontend, 3))
	w.Run("kubectl", "wait", "wa/frontend", "--for=condition=Ready", "--timeout=2m")
	if table := w.Run("kubectl", "get", "wa"); !regexp.MustCompile(`^NAME +PHASE +READY-REPLICAS +AGE\nfrontend +Running +3 `).MatchString(table) {
		t.Errorf("kubectl get wa shows:\n%s", table)
	}
	w.expectField(service, "spec.type", "ClusterIP")
	w.expectField(service, "spec.ports.0.port", "80")
	w.expectField(app, "status.deployedRelease.manifest", "")
	w.expectContains("helm list", w.Run("helm", "list"), "deployed")
	w.expect("helm get values", strings.TrimSpace(w.Run("helm", "get", "values", "frontend", "-o", "json")), `{"image":"nginx:1.27","replicas":3}`)

	w.Apply(fmt.Sprintf(frontend, 5))
	w.Run("kubectl", "wait", "wa/frontend", "--for=condition=Ready", "--timeout=2m")
	w.expectField(deployment("frontend"), "status.readyReplicas", "5")
	w.Apply(fmt.Sprintf(frontend, 5))

	w.Run("kubectl", "scale", "deployment/frontend", "--replicas=1")
	w.AwaitField(deployment("frontend"), "spec.replicas", "5")
	w.Delete(service)
	w.AwaitField(service, "spec.ports.0.port", "80")
	w.operator.Pass(app)
	w.expect("the history", w.History("frontend"), "1:superseded 2:deployed")
	w.expectContains("helm history", w.Run("helm", "history", "frontend"), "Upgrade complete")

	// With nothing for a finalizer to do, the deletion needs no operator.
	w.operator.Kill()
	w.Delete(app)
	w.AwaitGone(app, service, deployment("frontend"), core("ServiceAccount", "frontend"), record("frontend", 1), record("frontend", 2))
}

func TestOwnNamespaceIsProtectedUnlessItIsTheOnlyOne(t *testing.T) {
	w := newSpace(t)
	other := env.NewSpace(t)
	own := "POD_NAMESPACE=" + w.Namespace
	w.operator = w.StartOperator(harness.Config{Env: []string{own, "WATCH_NAMESPACE=" + w.Namespace + "," + other.Namespace}})
	w.Apply(fmt.Sprintf(frontend, 1))
	w.AwaitReason(webApp("frontend"), status.ProtectedNamespace)
	w.expect("the history", w.History("frontend"), "")

	w.operator.Config.Env = []string{own}
	w.operator.Restart()
	w.AwaitReason(webApp("frontend"), status.Healthy)
}
