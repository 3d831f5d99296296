//go:build oracle

// Package oracle holds the operator to the helm CLI. It takes generated charts through the
// same steps with both, in two namespaces of one cluster, and compares what they did. It also
// tests what Helm 3 and Helm 4 can do with the operator's releases.
package oracle

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"example.com/webapp-operator/test/harness"
)

// releaseName is also the name of the resource.
const releaseName = "app"

var (
	env      harness.Env
	prepared sync.Once
	resource = harness.Ref{APIVersion: "test.example.com/v1", Kind: "Widget", Name: releaseName}
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, &env)) }

// newSpace returns a namespace that accepts pods, in a cluster that has what the charts need.
func newSpace(t *testing.T) *harness.Space {
	t.Helper()
	s := env.NewSpace(t)
	prepared.Do(func() {
		s.Apply(definition("Widget") + definition("Gadget") + storageClass)
		s.Run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
	})
	s.AwaitField(harness.Ref{APIVersion: "v1", Kind: "ServiceAccount", Name: "default"}, "metadata.name", "default")
	return s
}

// A claim of this class is healthy without a volume, as long as no pod uses it.
const storageClass = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: on-demand}
provisioner: test.example.com/none
volumeBindingMode: WaitForFirstConsumer
`

func definition(kind string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.test.example.com}
spec:
  group: test.example.com
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]ss}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---`, strings.ToLower(kind), kind)
}
