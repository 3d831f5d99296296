//go:build e2e

package testbed

import (
	"fmt"
	"testing"
)

// AwaitOperator waits until the operator's Deployment in a namespace is rolled out.
func (b *Testbed) AwaitOperator(namespace string) error {
	_, err := b.Run("", "kubectl", "rollout", "status", "-n", namespace, "deployment/webapp-operator", "--timeout="+Patience.String())
	if err != nil {
		return fmt.Errorf("%w%s", err, b.Describe(namespace))
	}
	return nil
}

// AwaitRunning waits until a WebApp is Ready at its present generation.
func (b *Testbed) AwaitRunning(t *testing.T, namespace, name string) {
	t.Helper()
	generation := b.Kubectl(t, "get", "webapp", "-n", namespace, name, "-o", "jsonpath={.metadata.generation}")
	b.Await(t, namespace, "webapp/"+name, "{.status.observedGeneration} {.status.phase}", generation+" Running")
}

// Hello is a WebApp named "hello" that serves the Web image.
const Hello = `
apiVersion: myapp.example.com/v1
kind: WebApp
metadata: {name: hello}
spec: {image: ` + Web + `, port: 8080, rollout: {drainSeconds: 0}}
`
