//go:build upgrade

package upgrade

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// state is one in which a resource can stay for as long as it takes to replace the operator.
type state struct {
	// name is also that of the resource and its release.
	name string
	// prepare, if set, runs while the release's binary serves an earlier chart.
	prepare func(app)
	// enter has the release's binary bring the state about.
	enter func(app)
	// reason is that of the condition Ready. It is empty if the resource is gone.
	reason status.Reason
	// held is whether even a newer chart must change nothing. Otherwise that chart makes one revision, and ends a failure.
	held bool
	// resume, if set, does with the present operator what a user would do next. It leaves a resource with a deployed revision.
	resume func(app)
}

// noResource is the reason of a state in which only the release is left.
const noResource status.Reason = ""

// Parts of a spec, which both kinds understand.
var (
	migration = values{"migration": values{"command": []string{"migrate"}, "retries": 0}}
	newImage  = values{"image": secondImage}
	// The pods of such a spec stay Pending until the test writes their status, or lets them start.
	manualPods = values{"podLabels": values{manualLabel: "true"}}
)

var commonStates = []state{
	{name: "healthy", enter: deployed(), reason: status.Healthy},
	{name: "migrated", enter: deployed(migration), reason: status.Healthy},
	{name: "lookup", enter: deployWithSecret, reason: status.Healthy, resume: rotateSecret},
	{name: "adopted", enter: adopted(), reason: status.Healthy},
	{
		name: "foreign", reason: status.NameConflict, held: true,
		enter: func(a app) {
			a.helmInstall()
			a.create(nil)
		},
		resume: func(a app) {
			a.Annotate(a.ref, annotation.Adopt, "true")
			a.awaitImage(firstImage)
		},
	},
	{
		name: "orphan-policy", reason: status.Healthy,
		enter: deployToOrphan,
		resume: func(a app) {
			a.Delete(a.ref)
			a.AwaitGone(a.ref)
			adoptOrphan(a)
		},
	},
	{
		name: "orphaned", reason: noResource, held: true, resume: adoptOrphan,
		enter: func(a app) {
			deployToOrphan(a)
			a.Delete(a.ref)
		},
	},
	{
		name: "paused", reason: status.Paused, held: true,
		enter: func(a app) {
			a.deploy()
			a.Annotate(a.ref, annotation.Paused, "true")
			a.change(newImage)
		},
		resume: func(a app) {
			a.Annotate(a.ref, annotation.Paused, "")
			a.awaitImage(secondImage)
		},
	},
	// This one stays held until the repair has been tested. It is the edit after it that ends the hold.
	{
		name: "rolled-back", reason: status.RolledBack, held: true,
		enter: func(a app) {
			startBadRollout(a)
			awaitRollback(a)
		},
	},
	{
		name: "rolled-back-after-hook", reason: status.RolledBack, held: true,
		enter: func(a app) {
			startBadRollout(a, migration)
			a.setHookPod(corev1.PodSucceeded)
			awaitRollback(a)
		},
		resume: func(a app) {
			a.Annotate(a.ref, annotation.RetryAt, "now")
			a.awaitImage(secondImage)
			if a.kind.hooksRunOnce {
				a.expectNoNewJob()
			}
		},
	},
	{
		name: "upgrade-hook-failed", reason: status.HookFailed, held: true, resume: retry,
		enter: func(a app) {
			a.deploy()
			a.change(newImage, migration, manualPods)
			a.setHookPod(corev1.PodFailed)
		},
	},
	{
		name: "install-hook-failed", reason: status.HookFailed, held: true, resume: retry,
		enter: func(a app) {
			a.create(nil, newImage, migration, manualPods)
			a.setHookPod(corev1.PodFailed)
		},
	},
	{
		name: "upgrade-hook-running", reason: status.HookRunning, held: true, resume: finishHook,
		enter: func(a app) {
			a.deploy()
			a.change(newImage, migration, manualPods)
			a.setHookPod(corev1.PodRunning)
		},
	},
	{
		name: "install-hook-running", reason: status.HookRunning, held: true, resume: finishHook,
		enter: func(a app) {
			a.create(nil, newImage, migration, manualPods)
			a.setHookPod(corev1.PodRunning)
		},
	},
}

// webAppStates takes the spec of the release's sample that sets every field.
func webAppStates(fullSample values) []state {
	return []state{
		{name: "every-field", enter: deployed(fullSample), reason: status.Healthy},
		{
			name: "stopped", reason: status.Stopped,
			enter: func(a app) { a.create(nil, migration, values{"stopped": true}) },
			resume: func(a app) {
				a.change(values{"stopped": false})
				a.awaitImage(firstImage)
			},
		},
		{
			name: "rolled-back-then-scaled", reason: status.RolledBack, held: true, resume: scaleWhileHeld,
			enter: func(a app) {
				deployWithSecret(a)
				a.Annotate(a.ref, annotation.ProgressDeadline, shortDeadline)
				a.change(newImage, manualPods)
				awaitRollback(a)
			},
		},
		{
			name: "migration-expired", reason: status.Healthy,
			enter: func(a app) {
				a.deploy(migration)
				for _, job := range a.list(jobs) {
					a.Delete(refOf(job))
					a.AwaitGone(refOf(job))
				}
			},
		},
	}
}

var widgetStates = []state{
	{name: "random", enter: deployed(values{"password": "fresh"}), reason: status.Healthy},
	{name: "random-adopted", enter: adopted(values{"password": "fresh"}), reason: status.Healthy},
	{name: "random-kept-by-lookup", enter: deployed(values{"password": "kept"}), reason: status.Healthy},
	{
		name: "cluster-scoped", enter: deployed(values{"clusterRole": true}), reason: status.Healthy,
		resume: func(a app) {
			a.Delete(a.clusterRole())
			a.AwaitField(a.clusterRole(), "rules.0.verbs.0", "get")
		},
	},
	{
		name: "cluster-scoped-deleted", enter: deployed(values{"clusterRole": true}), reason: status.Healthy,
		resume: func(a app) {
			a.Delete(a.ref)
			a.awaitNothingLeft()
			a.deploy()
		},
	},
	{
		name: "post-upgrade-hook-failed", reason: status.HookFailed, held: true, resume: retry,
		enter: func(a app) {
			a.deploy()
			a.change(newImage, manualHook("post-upgrade"), migration)
			a.setHookPod(corev1.PodFailed)
			a.AwaitHistory(a.name, "1:superseded 2:failed 3:deployed")
		},
	},
	{
		name: "delete-hook-failed", reason: status.UninstallFailed, held: true,
		enter: func(a app) {
			a.deploy(manualHook("pre-delete"), migration)
			a.Delete(a.ref)
			a.setHookPod(corev1.PodFailed)
		},
		resume: func(a app) {
			a.Annotate(a.ref, annotation.RetryAt, "now")
			a.setHookPod(corev1.PodSucceeded)
			a.awaitNothingLeft()
			a.deploy()
		},
	},

	// Version 2.0.0 of the chart brings these failures, with no change of the spec. So version 3.0.0 tries again.
	{
		name: "rolled-back-by-chart", reason: status.RolledBack, enter: awaitRollback,
		prepare: func(a app) {
			a.deploy(values{"brokenByChart": "pods"})
			a.Annotate(a.ref, annotation.ProgressDeadline, shortDeadline)
		},
		// Without this, version 2.0.0 would roll the final edit back too.
		resume: avoidChartsFault,
	},
	{
		name: "upgrade-hook-failed-by-chart", reason: status.HookFailed, resume: avoidChartsFault,
		prepare: deployed(migration, values{"brokenByChart": "hook"}),
		enter:   func(a app) { a.setHookPod(corev1.PodFailed) },
	},
	{
		name: "install-hook-failed-by-chart", reason: status.HookFailed, resume: avoidChartsFault,
		enter: func(a app) {
			a.create(nil, migration, values{"brokenByChart": "hook"})
			a.setHookPod(corev1.PodFailed)
		},
	},
}

func deployed(spec ...values) func(app) {
	return func(a app) { a.deploy(spec...) }
}

func adopted(spec ...values) func(app) {
	return func(a app) {
		a.helmInstall(spec...)
		a.create(map[string]string{annotation.Adopt: "true"}, spec...)
	}
}

const shortDeadline = "1s"

func startBadRollout(a app, spec ...values) {
	a.deploy()
	a.Annotate(a.ref, annotation.ProgressDeadline, shortDeadline)
	a.change(append(spec, newImage, manualPods)...)
}

// awaitRollback also removes the short deadline, which a good rollout on a busy machine could miss.
func awaitRollback(a app) {
	a.AwaitHistory(a.name, "1:superseded 2:superseded 3:deployed")
	a.Annotate(a.ref, annotation.ProgressDeadline, "")
}

func manualHook(events string) values {
	return values{"hookEvents": events, "hookPodLabels": values{manualLabel: "true"}}
}

func retry(a app) {
	a.Annotate(a.ref, annotation.RetryAt, "now")
	a.awaitImage(secondImage)
}

func avoidChartsFault(a app) {
	a.change(values{"brokenByChart": ""})
	a.awaitImage(firstImage)
}

// finishHook lets the hook that the release's binary started succeed. Only a newer chart's own revision may run it again.
func finishHook(a app) {
	a.setHookPod(corev1.PodSucceeded)
	a.awaitImage(secondImage)
	if a.kind.hooksRunOnce || !a.chartChanged {
		a.expectNoNewJob()
	}
}

func deployToOrphan(a app) {
	a.create(map[string]string{annotation.DeletionPolicy: "orphan"})
	a.awaitImage(firstImage)
}

func adoptOrphan(a app) {
	a.create(nil)
	a.AwaitReason(a.ref, status.NameConflict, annotation.Adopt)
	a.Annotate(a.ref, annotation.Adopt, "true")
	a.awaitImage(firstImage)
	a.expectEqual("the pods", a.last.Pods, a.snapshot().Pods)
}

func settingsOf(a app) harness.Ref {
	return harness.Ref{APIVersion: "v1", Kind: "Secret", Name: a.name + "-settings"}
}

func deployWithSecret(a app) {
	secret := settingsOf(a).Name
	a.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {TOKEN: first}}", secret))
	a.deploy(values{"envFrom": []values{{"secretRef": values{"name": secret}}}})
}

// scaleWhileHeld shows that the hold outlasts a new scale, and a render after that. To the chart of 0.1.0, scaling is a deploy.
func scaleWhileHeld(a app) {
	if !a.chartChanged {
		return
	}
	a.change(values{"replicas": 2})
	a.AwaitField(a.deployment(), "status.readyReplicas", "2")
	a.Annotate(settingsOf(a), "team", "a")
	a.Annotate(a.ref, annotation.SyncAt, "now")
	a.AwaitField(a.ref, "status.lastSyncAt", "now")
	a.expectEqual("the history", a.last.History, a.History(a.name))
}

// rotateSecret shows that the lookups which the release's binary noted are still tracked.
func rotateSecret(a app) {
	const digest = "spec.template.metadata.annotations"
	before := a.Field(a.deployment(), digest)
	a.Patch(settingsOf(a), `{"stringData":{"TOKEN":"second"}}`)
	a.AwaitHistory(a.name, withNewRevision(a.last.History))
	a.awaitImage(firstImage)
	if a.Field(a.deployment(), digest) == before {
		a.T.Errorf("the pods' annotations are still %s", before)
	}
}
