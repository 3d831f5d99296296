// Package webapp tests the WebApp API: its schema, its chart, and what users do with them.
package webapp

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	webappoperator "example.com/webapp-operator"
	"example.com/webapp-operator/internal/crd"
	"example.com/webapp-operator/internal/watches"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/gatewayapi"
)

var (
	webApps = schema.GroupVersionResource{Group: "myapp.example.com", Version: "v1", Resource: "webapps"}
	dryRun  = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}

	definition *apiextensionsv1.CustomResourceDefinition
	validator  *crd.Validator
	watch      *watches.Watch
	server     *cluster.Cluster
	client     dynamic.Interface
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	if err := loadBuiltIns(); err != nil {
		return err
	}
	if server, err = cluster.Start(context.Background(), cluster.Options{Pods: true}); err != nil {
		return err
	}
	defer server.Stop()
	quiet := rest.CopyConfig(server.Config)
	quiet.WarningHandler = rest.NoWarnings{}
	client = dynamic.NewForConfigOrDie(quiet)

	gateway, err := gatewayapi.CRDs()
	if err != nil {
		return err
	}
	for _, args := range []string{
		"apply -k config/crd",
		"create -f " + gateway + "/gateway.networking.k8s.io_httproutes.yaml",
		"wait --for=condition=Established --timeout=2m crd --all",
	} {
		if out, err := execute("", "kubectl", strings.Fields(args)...); err != nil {
			return fmt.Errorf("kubectl %s: %w\n%s", args, err, out)
		}
	}
	m.Run()
	return nil
}

func loadBuiltIns() error {
	file, err := watches.BuiltIn()
	if err != nil {
		return err
	}
	data, err := webappoperator.Files.ReadFile(webappoperator.CRDFile)
	if err != nil {
		return err
	}
	definitions, err := crd.Parse(data)
	if err != nil {
		return err
	}
	watch, definition = file.Watches[0], definitions[0]
	validator, err = crd.NewValidator(definition, webApps.Version)
	return err
}

// execute runs a program of ./bin in the checkout, against the cluster, and returns all that it printed.
func execute(stdin, program string, args ...string) (string, error) {
	path, err := cluster.Program(program)
	if err != nil {
		return "", err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Stdin = cluster.Root(), strings.NewReader(stdin)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+server.Kubeconfig, "KUBECACHEDIR="+server.Path("cache"))
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func specSchema() apiextensionsv1.JSONSchemaProps {
	return definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
}

func withSpec(spec any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "myapp.example.com/v1", "kind": "WebApp", "spec": spec,
		"metadata": map[string]any{"name": "shop", "namespace": "default"},
	}}
}

// document returns the WebApp shop, from the fields of its spec as a YAML flow mapping. The image may be left out.
func document(fields string) string {
	if !strings.HasPrefix(fields, "image:") {
		fields = "image: nginx, " + fields
	}
	return "apiVersion: myapp.example.com/v1\nkind: WebApp\nmetadata: {name: shop}\nspec: {" + fields + "}"
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(text), obj))
	obj.SetNamespace("default")
	return obj
}
