package integration

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/harness"
)

func examplesFlag() string {
	return "--watches-file=" + filepath.Join(cluster.Root(), "examples/watches.yaml")
}

func (w world) expectRefused(manifest, fragment string) string {
	w.T.Helper()
	_, err := w.Try(manifest, "kubectl", "apply", "-f", "-")
	w.expectContains("the refusal", fmt.Sprint(err), fragment)
	return fmt.Sprint(err)
}

func TestWebsiteExample(t *testing.T) {
	w := newSpace(t)
	w.Apply(w.ReadFile("examples/website/crd.yaml"))
	w.operator = w.StartOperator(harness.Config{Args: []string{examplesFlag()}})
	sample := w.ReadFile("examples/website/sample.yaml")
	w.Apply(sample)
	found := w.AwaitReason(harness.Ref{APIVersion: "example.com/v1", Kind: "Website", Name: "blog"}, status.Healthy)
	w.expect("the ready replicas", found.ReadyReplicas, int32(2))
	w.expectContains("kubectl get ws", w.Run("kubectl", "get", "ws"), "Running")
	made := deployment("blog-deploy")
	w.expectField(made, "metadata.labels.app", "blog")
	w.expectField(made, "spec.template.spec.containers.0.name", "web")
	w.expectField(made, "spec.template.spec.containers.0.ports.0.containerPort", "80")
	w.expectRefused(strings.Replace(sample, "replicas: 2", "replicas: 11", 1), "spec.replicas")
}

// serveWebhook starts an operator with the example's webhooks, narrowed to this namespace and made to fail closed.
func (w *world) serveWebhook(config harness.Config, group, resource string) {
	w.T.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", []net.IP{net.IPv4(127, 0, 0, 1)}, nil)
	w.Must(err)
	address := w.FreeAddress()
	dir := w.WriteFiles(map[string]string{"tls.crt": string(certificate), "tls.key": string(key)})
	config.Args = append(config.Args, "--webhook-bind-address", address, "--webhook-cert-dir", dir)
	w.operator = w.StartOperator(config)

	var configuration admissionv1.ValidatingWebhookConfiguration
	w.Must(yaml.UnmarshalStrict([]byte(w.ReadFile("examples/app/webhook.yaml")), &configuration))
	configuration.Name = w.Namespace
	hook := &configuration.Webhooks[0]
	hook.ClientConfig = admissionv1.WebhookClientConfig{URL: new("https://" + address + *hook.ClientConfig.Service.Path), CABundle: certificate}
	hook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": w.Namespace}}
	hook.FailurePolicy = new(admissionv1.Fail)
	hook.Rules[0].APIGroups, hook.Rules[0].Resources = []string{group}, []string{resource}
	hook.Rules[0].Operations = []admissionv1.OperationType{admissionv1.OperationAll}
	w.Must(w.Client.Create(w.T.Context(), &configuration))

	var defaults admissionv1.MutatingWebhookConfiguration
	w.Must(yaml.UnmarshalStrict([]byte(w.ReadFile("examples/app/defaults-webhook.yaml")), &defaults))
	defaults.Name, defaults.Webhooks[0].NamespaceSelector = w.Namespace, hook.NamespaceSelector
	client := &defaults.Webhooks[0].ClientConfig
	*client = admissionv1.WebhookClientConfig{URL: new("https://" + address + *client.Service.Path), CABundle: certificate}
	w.Must(w.Client.Create(w.T.Context(), &defaults))
}

func (w world) awaitRefusal(manifest, fragment string) {
	w.T.Helper()
	w.Eventually(func() error {
		_, err := w.Try(manifest, "kubectl", "apply", "--dry-run=server", "-f", "-")
		return harness.Expect(fmt.Sprintf("whether %q is the refusal", err), strings.Contains(fmt.Sprint(err), fragment), true)
	})
}

func TestAppExample(t *testing.T) {
	w := newSpace(t)
	w.Apply(w.ReadFile("examples/app/crd.yaml"))
	w.serveWebhook(harness.Config{Args: []string{examplesFlag()}}, "myapp.example.com", "apps")
	sample, app := w.ReadFile("examples/app/sample.yaml"), harness.Ref{APIVersion: "myapp.example.com/v1", Kind: "App", Name: "shop"}
	w.awaitRefusal(sample+"  foo: The shop\n", "foo must differ from name")
	w.expectRefused(strings.Replace(sample, "name: The shop", "foo: bar", 1), "spec.name: Required")
	w.expectNone("writes for what was refused", w.operator.TakeWrites())

	w.Eventually(func() error {
		host, err := w.Try(sample, "kubectl", "apply", "--dry-run=server", "-f", "-", "-o", "jsonpath={.spec.host}")
		return cmp.Or(err, harness.Expect("the computed default", host, "shop.example.com"))
	})
	w.Apply(sample)
	w.AwaitReason(app, status.Healthy)
	w.expectField(configMap("shop"), "data.host", "shop.example.com")
	w.expectField(app, "spec.foo", "test")
	w.expectContains("kubectl get demo", w.Run("kubectl", "get", "demo"), "Running")
	w.expectRefused(sample+"  foo: The shop\n", "foo must differ from name")

	w.operator.TakeRequests()
	w.Delete(app)
	w.AwaitGone(app)
	var order []string
	for _, r := range w.operator.TakeWrites() {
		if kind := strings.Split(r.Path, w.Namespace+"/")[1]; kind == "jobs" || kind == "configmaps/shop" || kind == "apps/shop" {
			order = append(order, r.Method+" "+kind)
		}
	}
	w.expect("the order of the deletion", strings.Join(slices.Compact(order), ", "), "POST jobs, DELETE configmaps/shop, PATCH apps/shop")
}

func TestWebhookShowsNothingLookedUpAndBlocksNoDeletion(t *testing.T) {
	w := newSpace(t)
	chart := w.WriteFiles(map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: picky, version: 1.0.0}",
		"values.schema.json": `{"properties": {"size": {"maximum": 9}}}`,
		"templates/check.yaml": `{{ $veto := lookup "v1" "ConfigMap" .Release.Namespace "veto" }}
{{- $_ := required "size is required" .Values.size }}
{{- if $veto }}{{ fail (print "vetoed: " (upper $veto.data.reason)) }}{{ end }}`,
	})
	w.serveWebhook(harness.Config{Watches: watch("Widget", chart)}, "test.example.com", "widgets")
	resource := func(spec string) string {
		return "{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: app}, spec: " + spec + "}"
	}
	w.awaitRefusal(resource("{}"), "size is required")
	w.expectRefused(resource("{size: 10}"), "'/size': maximum")
	w.Apply(resource("{size: 1}"))
	ref := widget("app")
	w.AwaitReason(ref, status.Healthy)

	w.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: veto}, data: {reason: private}}")
	if refusal := w.expectRefused(resource("{size: 2}"), "withheld"); strings.Contains(strings.ToLower(refusal), "private") {
		t.Errorf("the refusal shows looked-up data: %s", refusal)
	}
	w.expectRefused(resource("{}"), "size is required")
	// The stored spec would be refused now.
	w.Annotate(ref, annotation.RetryAt, "now")
	w.Delete(ref)
	w.AwaitGone(ref)
}
