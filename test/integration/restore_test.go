package integration

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// backUpAndRestore replaces the objects of the namespace with copies as Velero makes them: with
// new UIDs and a label of its own, and with no owner references and no status. The operator is stopped meanwhile.
func (w world) backUpAndRestore() {
	w.T.Helper()
	w.operator.Kill()
	var backup []unstructured.Unstructured
	kinds := []harness.Ref{widget(""), webApp(""), core("Secret", ""), configMap(""), core("ServiceAccount", ""), core("Service", ""), deployment(""), job("")}
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(w.Object(kind).GroupVersionKind())
		w.Must(w.Client.List(w.T.Context(), list, client.InNamespace(w.Namespace)))
		backup = append(backup, list.Items...)
	}
	backup = slices.DeleteFunc(backup, func(obj unstructured.Unstructured) bool {
		return obj.GetName() == "default" || obj.GetName() == "kube-root-ca.crt"
	})
	for _, obj := range backup {
		ref := harness.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Name: obj.GetName()}
		if len(obj.GetFinalizers()) > 0 {
			w.Patch(ref, `{"metadata":{"finalizers":null}}`)
		}
		w.Must(client.IgnoreNotFound(w.Client.Delete(w.T.Context(), w.Object(ref), client.PropagationPolicy("Background"))))
		w.AwaitGone(ref)
	}
	for _, obj := range backup {
		if obj.GetKind() == "Job" {
			continue // Velero leaves out those that have ended.
		}
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "ownerReferences"} {
			unstructured.RemoveNestedField(obj.Object, "metadata", field)
		}
		delete(obj.Object, "status")
		w.Must(unstructured.SetNestedField(obj.Object, "nightly", "metadata", "labels", "velero.io/backup-name"))
		w.Must(w.Client.Create(w.T.Context(), &obj))
	}
	w.operator.Start()
}

func TestReleasesResumeAfterARestoreOfObjects(t *testing.T) {
	w := newWorld(t)
	const random = `{{ $_ := lookup "v1" "Secret" .Release.Namespace "db" }}{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }}}, stringData: {a: {{ randAlpha 9 }}}}`
	w.put("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {key: value}}")
	healthy := w.deploy("healthy", nil, hookTemplate("pre-install,pre-upgrade"), random, deploymentTemplate)
	undone := w.deploy("undone", nil, random, deploymentTemplate)
	w.missDeadline(undone, values{})
	w.AwaitHistory("undone", "1:superseded 2:superseded 3:deployed")
	failed := w.create("failed", values{"manual": true}, hookTemplate("pre-install"), random)
	w.exitHook("failed", 1)
	w.AwaitReason(failed, status.HookFailed)
	paused := w.deploy("paused", values{"value": "old"}, configMapTemplate)
	w.Annotate(paused, annotation.Paused, "true")
	w.change(paused, values{"value": "new"})
	// This is what a healthy upgrade looks like too, while its pods start in the restored cluster.
	starting := w.deploy("starting", nil, deploymentTemplate)
	w.change(starting, values{"image": "manual"})
	w.AwaitHistory("starting", "1:superseded 2:deployed")
	orphan := w.createAs(widget("orphan"), map[string]string{annotation.DeletionPolicy: "orphan"}, nil, configMapTemplate)
	w.AwaitReason(orphan, status.Healthy)
	w.Delete(orphan)
	w.Eventually(func() error {
		return harness.Expect("the orphan's mark", w.Get(record("orphan", 1)).GetAnnotations()[annotation.Orphaned], "true")
	})
	w.Run("helm", "install", "stranger", rawChart(), "--set", "template=")

	jobs := w.followJobs("healthy")
	w.backUpAndRestore()
	for ref, want := range map[harness.Ref]struct {
		reason  status.Reason
		history string
	}{
		healthy: {status.Healthy, "1:deployed"},
		undone:  {status.RolledBack, "1:superseded 2:superseded 3:deployed"},
		failed:  {status.HookFailed, "1:failed"},
		paused:  {status.Paused, "1:deployed"},

		w.create("orphan", nil, configMapTemplate):   {status.NameConflict, "1:deployed"},
		w.create("stranger", nil, configMapTemplate): {status.NameConflict, "1:deployed"},
	} {
		w.AwaitReason(ref, want.reason)
		w.operator.Pass(ref)
		w.expect("the history of "+ref.Name, w.History(ref.Name), want.history)
	}
	w.expect("the hooks", jobs(), "")
	w.AwaitField(deployment("healthy"), "metadata.ownerReferences.0.uid", w.uid(healthy))

	w.Annotate(starting, annotation.ProgressDeadline, "1ms")
	w.AwaitReason(starting, status.ProgressDeadlineExceeded)
	w.expect("the history of what was slow to start", w.History("starting"), "1:superseded 2:deployed")
	w.expectField(configMap("paused"), "metadata.ownerReferences.0.uid", w.uid(paused))
	w.operator.Restart()
	w.operator.Pass(undone)
	w.expect("the history after a restart", w.History("undone"), "1:superseded 2:superseded 3:deployed")
	w.Patch(core("Secret", "db"), `{"stringData":{"key":"rotated"}}`)
	w.AwaitHistory("healthy", "1:superseded 2:deployed")
	w.Delete(healthy)
	w.AwaitGone(healthy, deployment("healthy"), record("healthy", 1))
}

func TestRestoredWebAppKeepsItsPodsUntilItsSecretChanges(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{})
	secret, app := w.put("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {key: value}}"), webApp("shop")
	w.Apply("{apiVersion: myapp.example.com/v1, kind: WebApp, metadata: {name: shop}, spec: {image: 'shop:1', envFrom: [{secretRef: {name: db}}]}}")
	w.AwaitReason(app, status.Healthy)
	before := w.Field(deployment("shop"), "spec.template")

	w.backUpAndRestore()
	w.AwaitReason(app, status.Healthy)
	w.expect("the history", w.History("shop"), "1:deployed")
	w.Patch(app, `{"spec":{"replicas":2}}`)
	w.AwaitField(deployment("shop"), "spec.replicas", "2")
	w.expectField(deployment("shop"), "spec.template", before)

	w.Patch(secret, `{"stringData":{"key":"rotated"}}`)
	w.Eventually(func() error {
		return harness.Expect("whether the pods roll", w.Field(deployment("shop"), "spec.template") != before, true)
	})
}

func TestOperatorFollowsARestoreOfEtcd(t *testing.T) {
	w := newPrivateSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart())})
	ref := w.deploy("app", values{"value": "saved"}, configMapTemplate)
	restore, err := w.SnapshotEtcd(t.Context())
	w.Must(err)
	for i := range 3 {
		w.upgrade(ref, values{"value": fmt.Sprint("lost", i)})
	}
	w.deploy("lost", nil, configMapTemplate)

	w.Must(restore(t.Context()))
	w.Delete(configMap("app"))
	w.AwaitField(configMap("app"), "data.value", "saved")
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:deployed")
	w.expect("the history of what was lost", w.History("lost"), "")
	w.upgrade(ref, values{"value": "new"})
	w.expectField(configMap("app"), "data.value", "new")
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}
