package integration

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/harness"
)

// serveWithOwnCertificate starts an operator behind the Service "webhook", which keeps its certificate itself. The test plays the kubelet, and brings that to its folder.
func (w *world) serveWithOwnCertificate(config harness.Config, injectInto string) {
	w.T.Helper()
	address, dir := w.FreeAddress(), w.T.TempDir()
	_, port, _ := net.SplitHostPort(address)
	// The API server calls a Service of this type by its name, at the port that its caller gives.
	w.put("{apiVersion: v1, kind: Service, metadata: {name: webhook}, spec: {type: ExternalName, externalName: localhost}}")
	w.put("{apiVersion: v1, kind: Secret, metadata: {name: webhook}}")
	w.Patch(harness.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: injectInto},
		`{"spec":{"conversion":{"webhook":{"clientConfig":{"service":{"namespace":"`+w.Namespace+`","name":"webhook","port":`+port+`}}}}}}`)
	mounted := make(chan error, 1)
	go func() {
		mounted <- wait.PollUntilContextCancel(w.T.Context(), 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			var secret corev1.Secret
			if err := w.Client.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: "webhook"}, &secret); err != nil || len(secret.Data) == 0 {
				return false, err
			}
			// The operator waits for the certificate, so that comes last and whole.
			write := func(name, key string) error { return os.WriteFile(filepath.Join(dir, name), secret.Data[key], 0o600) }
			return true, errors.Join(write("tls.key", "tls.key"), write("next", "tls.crt"), os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "tls.crt")))
		})
	}()
	config.Env = append(config.Env, "POD_NAMESPACE="+w.Namespace)
	config.Args = append(config.Args, "--webhook-bind-address", address, "--webhook-cert-dir", dir, "--webhook-service=webhook", "--webhook-inject-ca=crd/"+injectInto)
	w.operator = w.StartOperator(config)
	w.Must(<-mounted)
}

func website(version, name string) harness.Ref {
	return harness.Ref{APIVersion: "example.com/" + version, Kind: "Website", Name: name}
}

func TestWebsiteMovesToItsSecondVersion(t *testing.T) {
	w := newPrivateSpace(t)
	w.Apply(w.ReadFile("examples/website/crd.yaml"))
	first := w.StartOperator(harness.Config{Args: []string{examplesFlag()}})
	w.Apply(w.ReadFile("examples/website/sample.yaml"))
	blog, made := website("v2", "blog"), deployment("blog-deploy")
	w.AwaitReason(website("v1", "blog"), status.Progressing, "blog-deploy")
	first.Kill()
	uid := w.uid(made)
	stray := w.put(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: stray, ownerReferences: [{apiVersion: example.com/v1, kind: Website, name: blog, uid: %s}]}}",
		w.uid(website("v1", "blog"))))

	w.Apply(w.ReadFile("examples/website/v2/crd.yaml"))
	w.serveWithOwnCertificate(harness.Config{Args: []string{"--watches-file=" + filepath.Join(cluster.Root(), "examples/website/v2/watches.yaml")}}, "websites.example.com")
	w.AwaitHistory("blog", "1:superseded 2:deployed")
	w.expectField(blog, "spec", "map[image:nginx:1.27 scaling:map[min:2]]")
	w.expectField(made, "metadata.uid", uid)
	w.expectField(made, "metadata.generation", "1")

	w.Patch(blog, `{"spec":{"scaling":{"max":4}}}`)
	w.AwaitField(blog, "status.deployedRelease.revision", "3")
	w.Annotate(blog, annotation.RollbackTo, "1")
	w.AwaitField(blog, "spec", "map[image:nginx:1.27 scaling:map[min:2]]")
	w.AwaitField(blog, "status.deployedRelease.revision", "4")
	generation := w.Field(made, "metadata.generation")

	// Someone who still uses v1 edits a resource that says more than v1 can.
	w.Apply(w.ReadFile("examples/website/v2/sample.yaml"))
	w.expectField(website("v1", "news"), "spec", "map[image:nginx:1.27 replicas:2]")
	w.Patch(website("v1", "news"), `{"spec":{"replicas":3}}`)
	_, err := w.Try("{apiVersion: example.com/v1, kind: Website, metadata: {name: news}, spec: {image: 'nginx:1.28'}}", "kubectl", "apply", "--server-side", "--force-conflicts", "-f", "-")
	w.Must(err)
	w.expectField(website("v2", "news"), "spec", "map[image:nginx:1.28 scaling:map[max:5 min:3]]")
	w.expect("the remainder in v2", strings.Contains(w.Field(website("v2", "news"), "metadata.annotations"), annotation.Unconverted), false)

	definition := harness.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "websites.example.com"}
	w.expectField(definition, "status.storedVersions", "[v1 v2]")
	w.StartCommand("migrate-storage", definition.Name).Exits(0, "stores only v2", "Resources written: 2")
	w.expectField(stray, "metadata.ownerReferences.0.apiVersion", "example.com/v2")
	w.operator.Kill()
	w.Run("kubectl", "patch", "crd", definition.Name, "--type=json", "-p", `[{"op":"remove","path":"/spec/versions/1"},{"op":"replace","path":"/spec/conversion","value":{"strategy":"None"}}]`)
	w.Eventually(func() error {
		_, err := w.Try("{apiVersion: example.com/v2, kind: Website, metadata: {name: blog}, spec: {image: 'nginx:1.27'}}", "kubectl", "apply", "--server-side", "-f", "-")
		return err
	})
	// Without a webhook, an object that was still stored as v1 would have lost its count.
	w.expectField(blog, "spec.scaling.min", "2")
	w.expectField(made, "metadata.generation", generation)

	// The operator's flags still name the CRD, which has no conversion any more.
	w.operator.Config.Args = w.operator.Config.Args[1:]
	w.operator.Config.Watches = "[{group: example.com, version: v2, kind: Website, chart: " + filepath.Join(cluster.Root(), "examples/website/v2/chart") + "}]"
	w.operator.Start()
	w.Patch(blog, `{"spec":{"scaling":{"min":3}}}`)
	w.AwaitField(made, "spec.replicas", "3")
	w.Annotate(blog, annotation.RollbackTo, "1")
	w.AwaitReason(blog, status.ReleaseFailed, "rollback-to", `unknown field "spec.replicas"`)
	w.expectField(blog, "spec.scaling.min", "3")
}

func TestOneResourceThatCannotBeConvertedBreaksNoList(t *testing.T) {
	w := newSpace(t)
	group := w.Namespace + ".example.com"
	chart := w.WriteFiles(map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: sized, version: 1.0.0}",
		"values.schema.json": `{"type": "object", "additionalProperties": false,
  "x-kubernetes-validations": [{"rule": "!has(oldSelf.cores) || self.cores >= oldSelf.cores", "message": "it only grows"}], "properties": {"memory": {"type": "string"}, "cores": {"type": "integer", "maximum": 8}, "a": {"type": "string"}, "b": {"type": "string"}}}`,
		"templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {value: '{{ .Values.memory }} {{ .Values.cores }}'}}",
	})
	watches := fmt.Sprintf(`
- {group: %s, version: v2, kind: Box, chart: %s, olderVersions: [{version: v1, fields: [
    {from: memoryMi, to: memory, type: integer, up: "string(self) + 'Mi'", down: "int(self.replace('Mi', ''))"},
    {to: a}, {to: b}, {from: cpus, to: cores, type: string, up: int(self), down: string(self)}]}]}`, group, chart)
	w.Apply(w.OperatorOutput("", "crd", "--watches-file", w.WriteFiles(map[string]string{"watches.yaml": watches})+"/watches.yaml"))
	w.serveWithOwnCertificate(harness.Config{Watches: watches}, "boxes."+group)
	box := func(version, name, spec string) harness.Ref {
		w.put(fmt.Sprintf("{apiVersion: %s/%s, kind: Box, metadata: {name: %s}, spec: %s}", group, version, name, spec))
		return harness.Ref{APIVersion: group + "/v2", Kind: "Box", Name: name}
	}

	w.AwaitReason(box("v1", "plain", "{memoryMi: 64, cpus: '2'}"), status.Healthy)
	w.expectField(configMap("plain"), "data.value", "64Mi 2")
	w.Patch(harness.Ref{APIVersion: group + "/v1", Kind: "Box", Name: "plain"}, `{"spec":{"cpus":"1"}}`)
	w.AwaitReason(harness.Ref{APIVersion: group + "/v2", Kind: "Box", Name: "plain"}, status.ValuesRefused, "it only grows")
	large := box("v2", "large", "{memory: 1Gi, cores: 1}")
	odd := box("v1", "odd", "{cpus: many}")
	w.AwaitReason(odd, status.ConversionFailed, "v1's spec.cpus cannot become spec.cores")
	w.AwaitReason(box("v1", "greedy", "{cpus: '9'}"), status.ValuesRefused, "as version v2", "spec.cores")

	listed := w.Run("kubectl", "get", "boxes.v1."+group, "-o", "jsonpath={range .items[*]}{.spec} {end}")
	w.expect("the list in v1", strings.TrimSpace(listed), `{"cpus":"9"} {"cpus":"1"} {"cpus":"many"} {"cpus":"1","memoryMi":64}`)
	w.Patch(harness.Ref{APIVersion: group + "/v1", Kind: "Box", Name: "large"}, `{"spec":{"cpus":"4"}}`)
	w.AwaitField(configMap("large"), "data.value", "1Gi 4")
	w.expectField(large, "spec.memory", "1Gi")
	w.Patch(odd, `{"spec":{"cores":3}}`)
	w.AwaitReason(odd, status.Healthy)

	// A field of it is managed in v1, and so the API server takes each apply through that version.
	for _, spec := range []string{"{a: one, b: two}", "{b: two}"} {
		_, err := w.Try("{apiVersion: "+group+"/v2, kind: Box, metadata: {name: large}, spec: "+spec+"}", "kubectl", "apply", "--server-side", "-f", "-")
		w.Must(err)
	}
	w.expectField(large, "spec", "map[b:two cores:4 memory:1Gi]")
}
