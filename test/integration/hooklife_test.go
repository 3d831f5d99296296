package integration

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func (w world) expectNoPointerToALog(found status.Status) {
	w.T.Helper()
	for _, condition := range found.Conditions {
		if strings.Contains(condition.Message, "kubectl logs") {
			w.T.Errorf("%s points to the log of a hook that is gone: %s", condition.Type, condition.Message)
		}
	}
}

func TestHooksRunAsTheChartSays(t *testing.T) {
	const logged = "the table users is locked"
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart()), User: w.adminWithPodLogs(logged)})

	w.scenario("the only object is a hook before and after the install and the upgrade", func(w world) {
		jobs := w.followJobs("alone")
		ref := w.deploy("alone", nil, hookTemplate("pre-install,post-install,pre-upgrade,post-upgrade"))
		w.expect("the Jobs of the install", jobs(), "hook hook")
		w.upgrade(ref, nil, strings.Replace(hookTemplate("pre-upgrade,post-upgrade"), "-hook", "-next", 1))
		w.expect("the Jobs of both", jobs(), "hook hook next next")
	})

	w.scenario("one hook runs before and after a deletion that deletes nothing", func(w world) {
		jobs := w.followJobs("kept")
		ref := w.deploy("kept", nil, hookTemplate("pre-delete,post-delete"), namedConfigMap("kept", "helm.sh/resource-policy: keep"))
		w.Delete(ref)
		w.AwaitGone(ref)
		w.expect("the Jobs", jobs(), "hook hook")
	})

	w.scenario("a List is a hook", func(w world) {
		item := strings.ReplaceAll(plainJob(), "\n", "\n  ")
		ref := w.create("list", values{"manual": true, "value": "applied"}, configMapTemplate, `
apiVersion: v1
kind: List
metadata: {annotations: {helm.sh/hook: pre-install}}
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: list-script}}
-`+item)
		w.AwaitReason(ref, status.HookRunning, "Job list-hook")
		w.expectField(configMap("list-script"), "metadata.name", "list-script")
		w.expectField(configMap("list"), "metadata.name", "")
		w.exitHook("list", 0)
		w.AwaitReason(ref, status.Healthy)
		w.expectField(configMap("list"), "data.value", "applied")
	})

	w.scenario("the log of a failed hook is copied before its policy deletes it", func(w world) {
		ref := w.create("logs", values{"manual": true},
			annotatedHook("pre-install", "helm.sh/hook-delete-policy: hook-failed, helm.sh/hook-output-log-policy: hook-failed"))
		w.exitHook("logs", 3)
		w.AwaitGone(job("logs-hook"))
		w.expectNoPointerToALog(w.AwaitReason(ref, status.HookFailed, "Job logs-hook"))
		w.expect("whether the operator's log has the hook's", strings.Contains(w.operator.Log(), logged), true)
	})

	w.scenario("a hook that is to run once runs until it has succeeded", func(w world) {
		jobs := w.followJobs("once")
		once := annotatedHook("pre-install,pre-upgrade", `myapp.example.com/run-once: "true", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"`)
		ref := w.create("once", values{"manual": true}, once, configMapTemplate)
		w.exitHook("once", 1)
		w.AwaitReason(ref, status.HookFailed)
		w.upgrade(ref, values{"manual": false})
		w.expect("the Jobs of the install", jobs(), "hook hook")
		w.AwaitGone(job("once-hook"))

		w.upgrade(ref, values{"value": "new"})
		w.expect("the Jobs after an upgrade", jobs(), "hook hook")
		w.upgrade(ref, nil, strings.Replace(once, "}}-hook", "}}-renamed", 1), configMapTemplate)
		w.expect("the Jobs after a change of name", jobs(), "hook hook renamed")
	})
}

func TestUpgradeHookRunsAgainAfterARollbackUndidIt(t *testing.T) {
	w := newWorld(t)
	// Only the hook "down" follows the value manual.
	up := strings.NewReplacer("-hook", "-up", ".Values.manual", "false").Replace(hookTemplate("pre-upgrade"))
	down := strings.Replace(hookTemplate("post-rollback"), "-hook", "-down", 1)
	expectOneEvent := func(w world, ref harness.Ref) {
		w.T.Helper()
		// Events are written in order, so this one is the last.
		w.awaitEventAbout(ref, "Upgraded", "")
		for _, reason := range []status.Reason{status.ReleaseFailed, status.RolledBack} {
			if events := w.eventsAbout(ref, string(reason)); len(events) > 1 {
				w.T.Errorf("there are %d %s events, want one at most", len(events), reason)
			}
		}
	}

	w.scenario("a quota is lifted during the rollback", func(w world) {
		// Each of the two Services fits the quota by itself, so the dry run passes and the upgrade fails halfway.
		quota := w.put(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {services: "1"}}}`)
		w.AwaitField(quota, "status.used.services", "0")
		jobs := w.followJobs("quota")
		ref := w.deploy("quota", values{"manual": true, "services": 0}, up, down, configMapTemplate, `
{{ range until (int .Values.services) }}
---
{apiVersion: v1, kind: Service, metadata: {name: quota-{{ . }}}, spec: {ports: [{port: 80}]}}
{{ end }}`)
		w.change(ref, values{"services": 2})
		w.startHook("quota")
		w.Delete(quota)
		w.exitHook("quota", 0)
		w.AwaitField(core("Service", "quota-1"), "metadata.name", "quota-1")
		w.AwaitReason(ref, status.Healthy)
		w.expect("the Jobs", jobs(), "up down up")
		expectOneEvent(w, ref)
	})

	w.scenario("a retry fails too", func(w world) {
		var refusals atomic.Int32
		w.admit(core("Service", "retry"), "CREATE", func(request admission.Request) admission.Response {
			if !*request.DryRun && refusals.Add(1) <= 2 {
				return admission.Denied("not yet")
			}
			return admission.Allowed("")
		})
		jobs := w.followJobs("retry")
		ref := w.deploy("retry", values{"value": "old"}, up, down, configMapTemplate)
		w.upgrade(ref, values{"value": "new"}, up, down, configMapTemplate, "\n{apiVersion: v1, kind: Service, metadata: {name: retry}, spec: {ports: [{port: 80}]}}")
		if ran := jobs(); !regexp.MustCompile(`^(up down )+up$`).MatchString(ran) {
			w.T.Errorf("the Jobs are %q, want each down to be followed by an up", ran)
		}
		expectOneEvent(w, ref)
	})
}

func TestDeleteHooksRunOnceWhateverTheDeletion(t *testing.T) {
	w := newWorld(t, "finalizer: WhenNeeded")
	// The API server refuses a pod whose ServiceAccount is missing.
	withAccount := []string{
		strings.Replace(hookTemplate("pre-delete"), "restartPolicy: Never", "restartPolicy: Never\n      serviceAccountName: {{ .Release.Name }}", 1),
		strings.NewReplacer("-hook", "-after", ".Values.manual", "false").Replace(hookTemplate("post-delete")),
		"\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Release.Name }}}}", configMapTemplate,
	}
	deleteWithHooks := func(w world, name string, remove func(harness.Ref)) {
		jobs, account := w.followJobs(name), core("ServiceAccount", name)
		ref := w.deploy(name, values{"manual": true}, withAccount...)
		remove(ref)
		w.startHook(name)
		w.AwaitReason(ref, status.HookRunning)
		w.expectField(account, "metadata.name", name)
		w.exitHook(name, 0)
		w.AwaitGone(ref, account, configMap(name), record(name, 1), job(name+"-hook"), job(name+"-after"))
		w.expect("the Jobs", jobs(), "hook after")
	}

	w.scenario("in the foreground", func(w world) { deleteWithHooks(w, "foreground", w.deleteInForeground) })

	w.scenario("in the foreground while the operator is down", func(w world) {
		deleteWithHooks(w, "unseen", func(ref harness.Ref) {
			w.operator.Kill()
			defer w.operator.Start()
			w.deleteInForeground(ref)
			// The garbage collector takes its own finalizer off once it has deleted all that it can.
			w.AwaitField(ref, "metadata.finalizers", "["+annotation.Finalizer+"]")
		})
	})

	w.scenario("one that failed and is gone waits across a restart", func(w world) {
		jobs := w.followJobs("failed")
		ref := w.deploy("failed", values{"manual": true}, annotatedHook("pre-delete", "helm.sh/hook-delete-policy: hook-failed"), configMapTemplate)
		w.Delete(ref)
		w.exitHook("failed", 1)
		w.AwaitReason(ref, status.UninstallFailed, "Job failed-hook")
		w.AwaitGone(job("failed-hook"))
		w.operator.Restart()
		w.operator.Pass(ref)
		w.expect("the Jobs before retry-at", jobs(), "hook")
		w.expectNoPointerToALog(w.AwaitReason(ref, status.UninstallFailed, "Job failed-hook"))

		w.Annotate(ref, annotation.RetryAt, "now")
		w.exitHook("failed", 0)
		w.AwaitGone(ref, configMap("failed"))
		w.expect("the Jobs", jobs(), "hook hook")
	})
}

// This API server has no garbage collector, so the test can play one that comes before any request of the operator's.
func TestDeleteHookHasItsAccountWheneverTheCollectorComes(t *testing.T) {
	w := newPrivateSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart())})
	for _, turn := range []int32{1, 2, 3} {
		name := fmt.Sprint("turn", turn)
		account := core("ServiceAccount", name)
		ref := w.deploy(name, nil, hookTemplate("pre-delete"), "\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Release.Name }}}}")
		var requests atomic.Int32
		w.operator.Inject(func(r harness.Request) harness.Fault {
			if strings.HasSuffix(r.Path, "/serviceaccounts/"+name) && requests.Add(1) == turn && w.Field(account, "metadata.ownerReferences") != "" {
				w.Delete(account)
			}
			return harness.NoFault
		})
		w.deleteInForeground(ref)
		w.AwaitField(job(name+"-hook"), "metadata.name", name+"-hook")
		w.expectField(account, "metadata.name", name)
		w.expectField(account, "metadata.ownerReferences", "")
	}
}

func TestHelmTestDuringAnUninstallRepeatsNoHook(t *testing.T) {
	w := newWorld(t)
	jobs := w.followJobs("app")
	before := strings.NewReplacer("-hook", "-before", ".Values.manual", "false").Replace(hookTemplate("pre-delete"))
	ref := w.deploy("app", values{"manual": true}, before, hookTemplate("post-delete"), configMapTemplate)
	w.Delete(ref)
	w.startHook("app")
	w.operator.Kill()
	w.Run("helm", "test", "app")
	w.endHook(0)
	w.AwaitField(job("app-hook"), "status.succeeded", "1")

	// The record now looks like that of a helm uninstall, which is given this long.
	w.operator.Config.Watches = watch("Widget", rawChart(), "timeout: 2s")
	w.operator.Start()
	w.AwaitGone(ref, record("app", 1))
	w.expect("the Jobs", jobs(), "before hook")
}

func TestHelmTestLiftsNoHoldOfADeleteHook(t *testing.T) {
	w := newWorld(t)
	jobs := w.followJobs("app")
	hook := strings.Replace(hookTemplate("pre-delete"), "helm.sh/hook:", "helm.sh/hook-delete-policy: hook-failed, helm.sh/hook:", 1)
	ref := w.deploy("app", values{"manual": true}, hook, configMapTemplate)
	w.Delete(ref)
	w.endHook(1)
	w.AwaitReason(ref, status.UninstallFailed)
	w.AwaitGone(job("app-hook"))
	w.operator.Kill()
	w.Run("helm", "test", "app")

	w.operator.Config.Watches = watch("Widget", rawChart(), "timeout: 2s")
	w.operator.Start()
	w.Eventually(func() error {
		return harness.Expect("whether the note is back", strings.Contains(w.Get(record("app", 1)).GetAnnotations()[annotation.Note], "deleteFailure"), true)
	})
	w.operator.Pass(ref)
	w.AwaitReason(ref, status.UninstallFailed)
	w.expect("the Jobs", jobs(), "hook")
}

func TestAnAnswerToAFailedHookCutsNoCleanUpShort(t *testing.T) {
	w := newWorld(t)
	script := namedConfigMap("script", `helm.sh/hook: pre-delete, helm.sh/hook-weight: "-1", helm.sh/hook-delete-policy: hook-succeeded`)
	// The finalizer has the clean-up wait between its two deletions.
	hook := strings.Replace(annotatedHook("pre-delete", "helm.sh/hook-delete-policy: hook-failed"), "metadata:", "metadata:\n  finalizers: [test.example.com/hold]", 1)
	ref := w.deploy("app", values{"manual": true}, script, hook)
	w.Delete(ref)
	w.exitHook("app", 1)
	w.AwaitReason(ref, status.UninstallFailed)

	// Without its owner, the script is out of the garbage collector's reach.
	w.Patch(configMap("script"), `{"metadata":{"ownerReferences":null}}`)
	w.Annotate(ref, annotation.UninstallDisableHooks, "true")
	w.AwaitGone(ref)
	w.expectField(configMap("script"), "metadata.name", "")
}
