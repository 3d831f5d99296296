//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/webapp-operator/test/e2e/testbed"
)

// gatedMigration runs until endMigration gives it an exit code.
func gatedMigration(version string) string {
	return `migration: {command: [sh, -c, 'trap exit TERM; until [ -s /tmp/code ]; do sleep 0.2; done; exit $(cat /tmp/code)', ` + version + `]}`
}

func (a *webApp) migrationPods(flags ...string) []string {
	a.Helper()
	return strings.Fields(a.kubectl(append([]string{"get", "pods", "-l", "app.kubernetes.io/name=webapp-migration", "-o", "name"}, flags...)...))
}

func (a *webApp) awaitMigration() (pod string) {
	a.Helper()
	a.await("Pending", "HookRunning", a.name+"-migrate-")
	testbed.Eventually(a.T, func() error {
		running := a.migrationPods("--field-selector=status.phase=Running")
		if len(running) != 1 {
			return fmt.Errorf("the running migrations are %q, want one", running)
		}
		pod = running[0]
		return nil
	})
	return pod
}

func (a *webApp) endMigration(pod string, code int) {
	a.Helper()
	// The delay lets this command return before its container ends.
	a.kubectl("exec", pod, "--", "sh", "-c", fmt.Sprintf("(sleep 1; echo %d >/tmp/code) >/dev/null 2>&1 &", code))
}

func TestMigrationRunsOnceAndFirst(t *testing.T) {
	a := newWebApp(t, nil)
	a.apply(web, gatedMigration("v1"))
	pod := a.awaitMigration()
	a.want("Deployments during the migration", a.kubectl("get", "deployments", "-o", "name"), "")
	a.want("the migration's account", a.kubectl("get", pod, "-o", "jsonpath={.spec.serviceAccountName}"), a.name)

	restartOperator(t)
	a.endMigration(pod, 0)
	a.awaitRunning()
	if pods := a.migrationPods(); !slices.Equal(pods, []string{pod}) {
		t.Errorf("the migration's pods are %q, want only %s", pods, pod)
	}

	// A second run would never end, so Running shows that there was none, even with the Job gone.
	a.kubectl("delete", "jobs", "--all", "--cascade=foreground")
	restartOperator(t)
	a.kubectl("scale", "webapp", a.name, "--replicas=2")
	a.awaitRunning()
	a.want("Jobs after scaling", a.kubectl("get", "jobs", "-o", "name"), "")
}

func TestFailedMigrationLeavesTheOldVersionServing(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.apply(web)
	a.awaitRunning()
	old := a.awaitOnlyPod()

	a.apply(web, "files: [{path: /www/index.html, content: next}]", gatedMigration("v2"))
	first := a.awaitMigration()
	a.want("the migration's file", a.kubectl("exec", first, "--", "cat", "/www/index.html"), "next")
	a.endMigration(first, 3)
	a.await("Failed", "HookFailed", a.name+"-migrate-", "exit code 3", "kubectl logs", "retry-at")
	a.wantPage("/", "hello")
	a.want("pod", a.awaitOnlyPod(), old)
	a.want("Available", a.field("webapp", `{.status.conditions[?(@.type=="Available")].status}`), "True")
	if pods := a.migrationPods(); !slices.Equal(pods, []string{first}) {
		t.Errorf("the migration's pods are %q, want only %s", pods, first)
	}

	a.annotate("retry-at", "now")
	a.endMigration(a.awaitMigration(), 0)
	a.awaitRunning()
	a.awaitOnlyPod()
	a.wantPage("/", "next")
}
