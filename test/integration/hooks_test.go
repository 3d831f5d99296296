package integration

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

var hook = job("app-hook")

// migrating returns a Widget whose upgrade from "old" to "new" waits for its hook.
func migrating(t *testing.T) (world, harness.Ref) {
	t.Helper()
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "old"}, hookTemplate("pre-upgrade"), configMapTemplate)
	w.change(ref, values{"value": "new", "manual": true})
	w.AwaitReason(ref, status.HookRunning, "Job app-hook")
	return w, ref
}

func (w world) jobsCreated() int {
	return count(w.operator.TakeWrites(), func(r harness.Request) bool { return r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/jobs") })
}

func TestFailedHookRunsOncePerChange(t *testing.T) {
	w, ref := migrating(t)
	w.endHook(3)
	w.AwaitReason(ref, status.HookFailed, "Job app-hook", "exit code 3", "kubectl logs", annotation.RetryAt)
	failed := w.uid(hook)
	w.operator.Restart()
	w.operator.Pass(ref)
	w.AwaitReason(ref, status.HookFailed)
	w.expectField(hook, "metadata.uid", failed)
	w.expectField(configMap("app"), "data.value", "old")
	w.expect("the history", w.History("app"), "1:deployed 2:failed")

	w.Annotate(ref, annotation.RetryAt, "now")
	w.endHook(0)
	w.AwaitReason(ref, status.Healthy)
	w.expectField(configMap("app"), "data.value", "new")
	w.expect("the Jobs created", w.jobsCreated(), 2)
}

func TestHungHookTimesOut(t *testing.T) {
	w := newWorld(t, "timeout: 2s")
	ref := w.create("app", values{"manual": true}, hookTemplate("pre-install"), configMapTemplate)
	w.AwaitReason(ref, status.HookFailed, "Job app-hook", "did not finish within 2s")
	w.expectField(configMap("app"), "metadata.name", "")
}

func TestDeletedHookIsAFailure(t *testing.T) {
	w, ref := migrating(t)
	w.Delete(hook)
	w.AwaitReason(ref, status.HookFailed, "deleted before it finished")
	w.expectField(configMap("app"), "data.value", "old")
}

func TestRunningHookSurvivesARestart(t *testing.T) {
	w, ref := migrating(t)
	w.startHook("app")
	running := w.uid(hook)
	w.operator.Restart()
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:deployed 2:pending-upgrade")
	w.endHook(0)
	w.AwaitReason(ref, status.Healthy)
	w.expectField(hook, "metadata.uid", running)
	w.expectField(configMap("app"), "data.value", "new")
}

func TestRunningHookSurvivesHelmTest(t *testing.T) {
	w, ref := migrating(t)
	w.startHook("app")
	running := w.uid(hook)
	w.Run("helm", "test", "app")
	w.endHook(0)
	w.AwaitReason(ref, status.Healthy)
	w.expectField(hook, "metadata.uid", running)
	w.expectField(configMap("app"), "data.value", "new")
}

func TestNewSpecWaitsForAHookAtWork(t *testing.T) {
	for name, restart := range map[string]bool{"in one process": false, "across a restart": true} {
		t.Run(name, func(t *testing.T) {
			w, ref := migrating(t)
			w.startHook("app")
			running := w.uid(hook)
			if restart {
				w.operator.Restart()
			}
			w.change(ref, values{"value": "newer", "manual": false})
			w.Eventually(func() error {
				readsPods := func(r harness.Request) bool { return strings.HasSuffix(r.Path, "/pods") }
				return harness.Expect("whether the hook's pod was looked at", count(w.operator.TakeRequests(), readsPods) > 0, true)
			})
			w.operator.Pass(ref)
			w.AwaitReason(ref, status.HookRunning)
			w.expectField(hook, "metadata.uid", running)
			w.endHook(0)
			w.AwaitReason(ref, status.Healthy)
			w.expectField(configMap("app"), "data.value", "newer")
		})
	}
}

func TestHookThatCannotStartGivesWay(t *testing.T) {
	w, ref := migrating(t)
	w.failPull(client.MatchingLabels{"hook": "app"})
	w.AwaitReason(ref, status.ImagePullFailed, "Hook Job app-hook")
	w.change(ref, values{"value": "newer"}, configMapTemplate)
	w.AwaitReason(ref, status.Healthy)
	w.AwaitGone(hook)
	w.expect("the history", w.History("app"), "1:superseded 2:failed 3:deployed")
}

func TestPauseStopsAnUpgradeAtItsHook(t *testing.T) {
	w, ref := migrating(t)
	w.Annotate(ref, annotation.Paused, "true")
	w.operator.Pass(ref)
	w.endHook(0)
	w.AwaitReason(ref, status.Paused)
	w.expectField(configMap("app"), "data.value", "old")
	w.Annotate(ref, annotation.Paused, "")
	w.AwaitReason(ref, status.Healthy)
	w.expectField(configMap("app"), "data.value", "new")
}

func TestFailedPostUpgradeHookRollsBack(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "old"}, hookTemplate("post-upgrade"), configMapTemplate)
	w.change(ref, values{"value": "new", "manual": true})
	w.AwaitField(configMap("app"), "data.value", "new")
	w.endHook(1)
	w.AwaitHistory("app", "1:superseded 2:failed 3:deployed")
	w.AwaitReason(ref, status.HookFailed)
	w.expectField(configMap("app"), "data.value", "old")
}

func TestOneJobCanBeBothHooksAndBeSwitchedOff(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, hookTemplate("pre-install,post-install,pre-upgrade"), configMapTemplate)
	w.expect("the Jobs of the install", w.jobsCreated(), 2)
	w.Annotate(ref, annotation.UpgradeDisableHooks, "true")
	w.Annotate(ref, "helm.sdk.operatorframework.io/upgrade-description", "by hand")
	w.change(ref, values{"value": "new"})
	w.AwaitReason(ref, status.Healthy)
	w.expect("the Jobs of the upgrade", w.jobsCreated(), 0)
	w.expectContains("helm history", w.Run("helm", "history", "app"), "by hand")
}

func TestHookNeverDeletesSomeoneElsesObject(t *testing.T) {
	w := newWorld(t)
	w.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {value: theirs}}")
	ref := w.create("app", nil, "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, annotations: {helm.sh/hook: pre-install}}}")
	w.AwaitReason(ref, status.NameConflict, "ConfigMap theirs")
	w.expectField(configMap("theirs"), "data.value", "theirs")
}

func TestFailedDeleteHookHoldsTheDeletionUntilToldOtherwise(t *testing.T) {
	w := newWorld(t, "finalizer: WhenNeeded")
	ref := w.deploy("app", values{"manual": true}, hookTemplate("pre-delete"), configMapTemplate)
	w.Delete(ref)
	w.endHook(1)
	w.AwaitReason(ref, status.UninstallFailed, "Job app-hook", "exit code 1")
	failed := w.uid(hook)
	w.operator.Restart()
	w.operator.Pass(ref)
	w.AwaitReason(ref, status.UninstallFailed, "Job app-hook")
	w.expectField(hook, "metadata.uid", failed)
	w.expectField(configMap("app"), "metadata.name", "app")
	w.Annotate(ref, annotation.UninstallDisableHooks, "true")
	w.AwaitGone(ref, configMap("app"), hook)
}

func TestHookWithAChangingNameRunsOnceAcrossARestart(t *testing.T) {
	for name, naming := range map[string]string{"revision": "name: hook-{{ .Release.Revision }}", "generated": "generateName: hook-"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ref := w.create("app", values{"manual": true}, strings.Replace(hookTemplate("pre-install"), "name: {{ .Release.Name }}-hook", naming, 1))
			w.startHook("app")
			w.AwaitReason(ref, status.HookRunning)
			w.operator.Restart()
			w.endHook(0)
			w.AwaitReason(ref, status.Healthy)
			w.expect("the Jobs created", w.jobsCreated(), 1)
		})
	}
}

func TestLosingSightOfAHookDoesNotKillIt(t *testing.T) {
	w := newWorld(t)
	var isCreated atomic.Bool
	w.operator.FailWhen(func(r harness.Request) bool {
		isOfJobs := strings.Contains(r.Path, "/jobs")
		isCreated.CompareAndSwap(false, isOfJobs && r.IsWrite())
		return isOfJobs && !r.IsWrite() && (isCreated.Load() || strings.HasSuffix(r.Path, "/jobs"))
	})
	ref := w.create("app", values{"manual": true},
		strings.Replace(hookTemplate("pre-install"), "annotations: {", "annotations: {helm.sh/hook-delete-policy: hook-failed, ", 1))
	w.operator.AwaitLog("A step failed")
	w.operator.Inject(nil)
	w.AwaitReason(ref, status.HookRunning)
	w.endHook(0)
	w.AwaitReason(ref, status.Healthy)
	w.expect("the Jobs created", w.jobsCreated(), 1)
}

func TestRollbackRunsItsOwnHooks(t *testing.T) {
	w := newWorld(t, "progressDeadline: 1ms")
	ref := w.deploy("app", nil, hookTemplate("pre-upgrade,pre-rollback"), deploymentTemplate)
	w.change(ref, values{"image": "manual"})
	w.AwaitReason(ref, status.RolledBack)
	w.AwaitHistory("app", "1:superseded 2:superseded 3:deployed")
	w.expect("the Jobs created", w.jobsCreated(), 2)
}

func TestHelmTestBetweenTwoAttemptsRepeatsNoHook(t *testing.T) {
	w, ref := migrating(t)
	w.startHook("app")
	w.operator.Kill()
	w.endHook(0)
	w.operator.Inject(func(r harness.Request) harness.Fault {
		if r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/secrets") {
			return harness.FailBefore
		}
		return harness.NoFault
	})
	w.operator.Start()
	w.AwaitHistory("app", "1:deployed 2:failed")
	w.operator.Kill()

	w.Run("helm", "test", "app")
	w.operator.Inject(nil)
	w.operator.Start()
	w.AwaitReason(ref, status.Healthy)
	w.expect("the Jobs that were created", w.jobsCreated(), 1)
}
