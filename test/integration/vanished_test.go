package integration

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// deleteAround runs meanwhile after the API server has looked for a Widget's finalizers, and before it removes the Widget.
func (w world) deleteAround(ref harness.Ref, meanwhile func()) {
	w.T.Helper()
	var inForce, held atomic.Bool
	proceed := make(chan struct{})
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
		if inForce.Store(true); !*req.DryRun {
			held.Store(true)
			select {
			case <-proceed:
			case <-ctx.Done():
			}
		}
		return admission.Allowed("")
	})})
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	w.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: hold.test.example.com
  clientConfig: {url: %[2]q, caBundle: %[3]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [test.example.com], apiVersions: [v1], resources: [widgets], operations: [DELETE]}]
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30`, w.Namespace, server.URL, base64.StdEncoding.EncodeToString(authority)))
	w.Eventually(func() error {
		w.Must(w.Client.Delete(w.T.Context(), w.Object(ref), client.DryRunAll))
		return harness.Expect("whether the webhook is in force", inForce.Load(), true)
	})

	deleted := make(chan error, 1)
	go func() { deleted <- w.Client.Delete(w.T.Context(), w.Object(ref)) }()
	w.Eventually(func() error { return harness.Expect("whether the delete is held", held.Load(), true) })
	meanwhile()
	close(proceed)
	w.Must(<-deleted)
}

func TestDeletionThatOvertakesTheFinalizerLeavesNothing(t *testing.T) {
	w := newWorld(t)
	ref := w.createAs(widget("app"), map[string]string{annotation.Paused: "true"}, nil, clusterRoleTemplate, configMapTemplate)
	w.AwaitReason(ref, status.Paused)
	w.expectField(ref, "metadata.finalizers", "")
	// Unless a webhook holds it, the delete is over long before the install's status is written.
	w.operator.FailWhen(func(r harness.Request) bool {
		return strings.HasSuffix(r.Path, "/status")
	})
	role := clusterRole(w.Namespace + "-app")
	w.deleteAround(ref, func() {
		w.Annotate(ref, annotation.Paused, "")
		w.uid(role)
	})
	w.expectField(ref, "metadata.name", "")
	w.AwaitGone(role, configMap("app"), record("app", 1))
}

func TestMoveToAnotherShardInTheFirstInstallDeletesNothing(t *testing.T) {
	w := newWorld(t, "selector: {matchExpressions: [{key: shard, operator: DoesNotExist}]}")
	ref := w.create("app", values{"manual": true}, clusterRoleTemplate, hookTemplate("post-install"))
	w.AwaitReason(ref, status.HookRunning)
	role := clusterRole(w.Namespace + "-app")
	uid := w.uid(role)
	w.Patch(ref, `{"metadata":{"labels":{"shard":"other"}}}`)
	w.Eventually(func() error {
		return harness.Expect("the operator's resources", w.operator.Metric("helm_operator_resources"), 0)
	})
	w.operator.AwaitIdle(0)
	w.expectField(role, "metadata.uid", uid)
}
