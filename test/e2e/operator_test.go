//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/e2e/testbed"
)

func TestAppServesUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	namespace := bed.Namespace(t, nil)
	bed.Apply(t, namespace, testbed.Hello)
	bed.AwaitRunning(t, namespace, "hello")
	if page := bed.Fetch(t, namespace, "hello", "/"); page != "hello" {
		t.Errorf("the Service answered %q, want hello", page)
	}

	bed.Kubectl(t, "delete", "webapp", "-n", namespace, "hello")
	bed.Await(t, namespace, "deployments,services,secrets,pods", "{.items[*].metadata.name}", "")
}

func TestMetricsNeedAnAuthorisedCaller(t *testing.T) {
	t.Parallel()
	namespace := bed.Namespace(t, nil)
	bed.Apply(t, namespace, testbed.Hello)
	bed.AwaitRunning(t, namespace, "hello")
	token := func(account string) string {
		bed.Kubectl(t, "create", "serviceaccount", "-n", namespace, account)
		return bed.Kubectl(t, "create", "token", "-n", namespace, account)
	}
	stranger, scraper := token("stranger"), token("scraper")
	bed.Kubectl(t, "create", "clusterrolebinding", namespace,
		"--clusterrole=webapp-operator-metrics-reader", "--serviceaccount="+namespace+":scraper")
	t.Cleanup(func() { bed.Kubectl(t, "delete", "clusterrolebinding", namespace) })
	url := forwardMetrics(t)

	for token, want := range map[string]int{"": http.StatusUnauthorized, stranger: http.StatusForbidden} {
		if code, _, err := scrape(t.Context(), url, token); code != want {
			t.Errorf("got status %d (error: %v), want %d", code, err, want)
		}
	}
	_, page, err := scrape(t.Context(), url, scraper)
	testbed.Must(t, err)
	for _, series := range []string{
		`helm_operator_resources{group="myapp.example.com",kind="WebApp",phase="Running"}`,
		`helm_operator_actions_total{action="install",group="myapp.example.com",kind="WebApp",result="success"}`,
		`helm_operator_action_duration_seconds_count{action="install",group="myapp.example.com",kind="WebApp"}`,
		// An alert on increase() sees the first event only if the series was there before it.
		`helm_operator_drift_repairs_total{group="myapp.example.com",kind="WebApp"}`,
		`helm_operator_rollbacks_total{group="myapp.example.com",kind="WebApp"}`,
	} {
		if !strings.Contains(page, series) {
			t.Errorf("the metrics lack %s", series)
		}
	}
}

func forwardMetrics(t *testing.T) (url string) {
	t.Helper()
	kubectl, err := cluster.Program("kubectl")
	port, portErr := cluster.FreePort()
	testbed.Must(t, errors.Join(err, portErr))
	forward, err := cluster.StartProcess(exec.Command(kubectl, "--kubeconfig", bed.Kubeconfig, "port-forward",
		"-n", operatorNamespace, "service/webapp-operator-metrics", fmt.Sprintf("%d:metrics", port)), filepath.Join(t.TempDir(), "log"))
	testbed.Must(t, err)
	t.Cleanup(func() { testbed.Must(t, forward.Kill()) })

	url = fmt.Sprintf("https://127.0.0.1:%d/metrics", port)
	testbed.Must(t, forward.Await(t.Context(), func(ctx context.Context) error {
		_, _, err := scrape(ctx, url, "")
		return err
	}))
	return url
}

// The operator signs its own certificate.
var scrapeClient = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

func scrape(ctx context.Context, url, token string) (code int, page string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := scrapeClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}
