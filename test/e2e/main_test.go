//go:build e2e

// Package e2e tests the operator as a pod, installed by `make deploy`, with apps that really run.
package e2e

import (
	"fmt"
	"os/exec"
	"testing"

	"example.com/webapp-operator/test/e2e/testbed"
)

const operatorNamespace = "webapp-operator-system"

var bed *testbed.Testbed

func TestMain(m *testing.M) {
	testbed.Main(func(b *testbed.Testbed) (int, error) {
		bed = b
		if _, err := bed.Output(exec.Command("make", "deploy", "IMG="+bed.Image)); err != nil {
			return 0, err
		}
		if err := bed.AwaitOperator(operatorNamespace); err != nil {
			return 0, err
		}
		code := m.Run()
		if code != 0 {
			fmt.Println(bed.Describe(operatorNamespace))
		}
		_, err := bed.Output(exec.Command("make", "undeploy"))
		return code, err
	})
}

// restartOperator replaces the operator's pod. A test that calls it must not be parallel.
func restartOperator(t *testing.T) {
	t.Helper()
	bed.Kubectl(t, "delete", "pods", "-n", operatorNamespace, "-l", "app.kubernetes.io/name=webapp-operator")
	bed.Await(t, operatorNamespace, "pods", `{.items[*].status.containerStatuses[*].ready}`, "true")
}
