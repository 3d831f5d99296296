//go:build e2e

// Package testbed gives end-to-end tests a cluster on which pods really run: the one named by
// E2E_KUBECONFIG, or a one-node cluster in namespaces of its own, which needs Linux and root.
package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/webapp-operator/test/cluster"
)

// Patience bounds every wait.
const Patience = 4 * time.Minute

// Testbed is a cluster with the operator's image and Busybox loaded.
type Testbed struct {
	Kubeconfig string
	Config     *rest.Config
	Client     kubernetes.Interface
	// Image is the name of the operator's image.
	Image string
	// Cluster is nil with E2E_KUBECONFIG.
	Cluster *cluster.Cluster
}

// Main is for a TestMain. It hands the testbed to run, which returns the exit code of the tests.
func Main(run func(*Testbed) (int, error)) {
	code, err := dispatch(run)
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		code = 1
	}
	os.Exit(code)
}

func dispatch(run func(*Testbed) (int, error)) (int, error) {
	b := &Testbed{Kubeconfig: os.Getenv("E2E_KUBECONFIG"), Image: os.Getenv("E2E_IMAGE")}
	if b.Image == "" {
		return 0, errors.New("E2E_IMAGE is not set: run these tests with `make e2e`")
	}
	if b.Kubeconfig == "" {
		dir := os.Getenv(sandboxVariable)
		if dir == "" {
			return rerunInSandbox()
		}
		var err error
		if b.Cluster, err = startOwnCluster(context.Background(), dir); err != nil {
			return 0, err
		}
		b.Kubeconfig = b.Cluster.Kubeconfig
	}
	if err := b.connect(); err != nil {
		return 0, err
	}
	if err := b.loadStandardImages(); err != nil {
		return 0, err
	}
	return run(b)
}

func (b *Testbed) connect() (err error) {
	if b.Config, err = clientcmd.BuildConfigFromFlags("", b.Kubeconfig); err != nil {
		return fmt.Errorf("read %s: %w", b.Kubeconfig, err)
	}
	b.Config.QPS = -1
	b.Client, err = kubernetes.NewForConfig(b.Config)
	return err
}

// Run runs a program of ./bin in the checkout, against the cluster, and returns its output without
// the white space around it. An error quotes what the program printed.
func (b *Testbed) Run(stdin, program string, args ...string) (string, error) {
	path, err := cluster.Program(program)
	if err != nil {
		return "", err
	}
	cmd := exec.Command(path, args...)
	cmd.Stdin = strings.NewReader(stdin)
	return b.Output(cmd)
}

// Output is Run for any command.
func (b *Testbed) Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = cluster.Root(), &stdout, &stderr
	cmd.Env = append(os.Environ(), "KUBECONFIG="+b.Kubeconfig)
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Kubectl returns kubectl's output, or fails the test.
func (b *Testbed) Kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := b.Run("", "kubectl", args...)
	Must(t, err)
	return out
}

// Apply applies YAML in a namespace.
func (b *Testbed) Apply(t *testing.T, namespace, manifest string) {
	t.Helper()
	_, err := b.Run(manifest, "kubectl", "apply", "-n", namespace, "-f", "-")
	Must(t, err)
}

// Namespace creates a namespace for one test. If the test fails, its log shows what was in there.
func (b *Testbed) Namespace(t *testing.T, labels map[string]string) string {
	t.Helper()
	namespaces := b.Client.CoreV1().Namespaces()
	created, err := namespaces.Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "e2e-", Labels: labels}}, metav1.CreateOptions{})
	Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(b.Describe(created.Name))
		}
		Must(t, namespaces.Delete(context.Background(), created.Name, metav1.DeleteOptions{}))
	})
	return created.Name
}

// Describe returns a namespace's pods, events and WebApps, and the end of any operator's log in it.
func (b *Testbed) Describe(namespace string) string {
	var report strings.Builder
	for _, query := range []string{
		"get pods,events", "get webapps -o yaml", "logs -l app.kubernetes.io/name=webapp-operator --tail=40",
	} {
		out, err := b.Run("", "kubectl", append(strings.Fields(query), "-n", namespace)...)
		if err != nil {
			out = err.Error()
		}
		fmt.Fprintf(&report, "\n$ kubectl -n %s %s\n%s\n", namespace, query, out)
	}
	return report.String()
}

// Await waits until a JSONPath of an object, such as "webapp/shop", has the given text.
func (b *Testbed) Await(t *testing.T, namespace, object, jsonPath, want string) {
	t.Helper()
	Eventually(t, func() error {
		got, err := b.Run("", "kubectl", "get", "-n", namespace, object, "-o", "jsonpath="+jsonPath)
		if err == nil && got != want {
			err = fmt.Errorf("%s of %s is %q, want %q", jsonPath, object, got, want)
		}
		return err
	})
}

// Fetch returns a page from port 80 of a Service. It asks from a pod, so the request takes the way that
// real traffic takes, and it tries until there is an answer.
func (b *Testbed) Fetch(t *testing.T, namespace, service, path string) (page string) {
	t.Helper()
	address := b.Kubectl(t, "get", "service", "-n", namespace, service, "-o", "jsonpath={.spec.clusterIP}")
	clients := b.Namespace(t, nil)
	Eventually(t, func() error { // the namespace's ServiceAccount may not be there yet
		_, err := b.Run("", "kubectl", "run", "-n", clients, "client", "--image="+Busybox)
		return err
	})
	Eventually(t, func() (err error) {
		page, err = b.Run("", "kubectl", "exec", "-n", clients, "client", "--", "timeout", "5", "wget", "-qO-", "http://"+address+path)
		return err
	})
	return page
}

// Eventually fails the test with check's last error unless check succeeds within Patience.
func Eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(500 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %s: %v", Patience, err)
		}
	}
}

// Must fails the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
