// Package manifests tests what we ship in config/ and bundle/.
package manifests

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"example.com/webapp-operator/test/cluster"
)

const everyComponent = "test/manifests/testdata/components"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inCheckout(name string) string { return filepath.Join(cluster.Root(), name) }

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	return string(content)
}

// command prepares a program of ./bin to run in the checkout.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := cluster.Program(program)
	must(t, err)
	cmd := exec.Command(path, args...)
	cmd.Dir = cluster.Root()
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func build(t *testing.T, overlay string) string {
	t.Helper()
	return output(t, command(t, "kustomize", "build", overlay))
}

// objectsOf decodes the documents of the given kinds.
func objectsOf[T any](t *testing.T, manifests string, kinds ...string) (objects []T) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var document unstructured.Unstructured
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if slices.Contains(kinds, document.GetKind()) {
			var object T
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object, &object))
			objects = append(objects, object)
		}
	}
}
