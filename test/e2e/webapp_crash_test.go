//go:build e2e

package e2e

import (
	"testing"
)

func TestAVersionThatCrashesOnceReadyIsRolledBack(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.apply(web)
	a.awaitRunning()
	a.apply(web, `command: [sh, -c, 'httpd -p 8080 -h /www; sleep 15; exit 1']`)
	a.awaitRunning()
	a.want("the trusted revision", a.field("webapp", "{.status.lastHealthyRevision}"), "1")
	a.await("Failed", "RolledBack", "kept crashing")
	a.wantPage("/", "hello")
}

func TestAWorkerThatCrashesSoonReplacesNoGoodOne(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	workers := func() string {
		return a.kubectl("get", "pods", "-l", "myapp.example.com/process=queue", "--field-selector=status.phase=Running", "--sort-by=.metadata.creationTimestamp", "-o", "jsonpath={.items[0].metadata.name}")
	}
	a.apply(web, `workers: [{name: queue, minReadySeconds: 0, command: [sh, -c, 'trap exit TERM; sleep 9999 & wait']}]`)
	a.awaitRunning()
	good := workers()
	a.apply(web, `workers: [{name: queue, command: [sh, -c, 'sleep 3; exit 1']}]`)
	a.await("Failed", "RolledBack", "kept crashing")
	a.want("the oldest worker", workers(), good)
}

func TestMessagesGiveTheRealCause(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.apply(web, `command: ["httpd -f -p 8080"]`)
	a.await("Failed", "CrashLooping", "cannot be started", "executable file not found")

	a.kubectl("create", "quota", "cpu", "--hard=requests.cpu=2")
	bed.Await(t, a.namespace, "quota/cpu", `{.status.hard.requests\.cpu}`, "2")
	a.apply(web, "migration: {command: ['true']}")
	a.await("Failed", "PodsRejected", "-migrate-", "must specify requests.cpu")
}
