package integration

// This file stands in for parts of a cluster that the test cluster lacks: other people's webhooks, storage and pods' logs.

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/webapp-operator/test/harness"
)

// admit has a mutating webhook judge these operations, such as "CREATE, UPDATE", on one object, until the test ends.
func (w world) admit(ref harness.Ref, operations string, judge func(admission.Request) admission.Response) {
	w.T.Helper()
	const inForce = "the webhook is in force"
	probe := w.Object(configMap("probe-" + ref.Name))
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		if request.Name == probe.GetName() {
			return admission.Denied(inForce)
		}
		return judge(request)
	})})
	w.T.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	configuration := w.put(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s-%[2]s}
webhooks:
- name: admit.test.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %[3]q, caBundle: %[4]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], scope: Namespaced, operations: [%[5]s]}]
  matchConditions:
  - {name: object, expression: "has(request.name) && (request.name == '%[6]s' || request.name == '%[2]s' && request.kind.kind == '%[7]s')"}`,
		w.Namespace, ref.Name, server.URL, base64.StdEncoding.EncodeToString(authority), operations, probe.GetName(), ref.Kind))
	w.T.Cleanup(func() { w.Must(w.Client.Delete(context.Background(), w.Object(configuration))) })
	w.Eventually(func() error {
		err := w.Client.Create(w.T.Context(), probe.DeepCopy(), client.DryRunAll)
		return harness.Expect(fmt.Sprintf("whether %v is the webhook's answer", err), strings.Contains(fmt.Sprint(err), inForce), true)
	})
}

// storageClass makes a class that allows expansion and has no provisioner, and returns its name.
func (w world) storageClass(name, bindingMode string) string {
	w.T.Helper()
	return w.put(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s-%s},
  provisioner: kubernetes.io/no-provisioner, allowVolumeExpansion: true, volumeBindingMode: %s}`, w.Namespace, name, bindingMode)).Name
}

// classWithVolume makes a storage class with one free volume that fits claimTemplate, and returns its name.
func (w world) classWithVolume(name string) string {
	w.T.Helper()
	class := w.storageClass(name, "Immediate")
	volume := w.put(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s},
  spec: {storageClassName: %[1]s, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: test.example.com, volumeHandle: %[1]s}}}`, class))
	// A claim that comes before its volume is looked at again only after 15 seconds.
	w.AwaitField(volume, "status.phase", string(corev1.VolumeAvailable))
	return class
}

// claimOfClass is claimTemplate with a storageClassName.
func claimOfClass(class string) string {
	return strings.Replace(claimTemplate, "spec: {", "spec: {storageClassName: "+class+", ", 1)
}

// podLogs answers each request for a pod's log with the same text, as the simulated node has no logs.
type podLogs struct {
	text string
	next http.RoundTripper
}

func (p podLogs) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.Contains(request.URL.Path, "/pods/") || !strings.HasSuffix(request.URL.Path, "/log") {
		return p.next.RoundTrip(request)
	}
	response := httptest.NewRecorder()
	fmt.Fprintln(response, p.text)
	return response.Result(), nil
}

// adminWithPodLogs returns the administrator, for whom every pod has logged this text.
func (w world) adminWithPodLogs(text string) *rest.Config {
	user := rest.CopyConfig(w.Config)
	user.Wrap(func(next http.RoundTripper) http.RoundTripper { return podLogs{text: text, next: next} })
	return user
}
