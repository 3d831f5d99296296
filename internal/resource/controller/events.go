package controller

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	eventrecord "k8s.io/client-go/tools/record"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/plan"
)

// events makes the events of one watch. They mark changes of state, so a retry makes none.
type events struct {
	recorder      eventrecord.EventRecorder
	watch         *watches.Watch
	hideOverrides bool
	deploys       *allowance
}

func (e events) tell(s subject, reason, message string) {
	e.record(s, corev1.EventTypeNormal, reason, message)
}

func (e events) warn(s subject, reason, message string) {
	e.record(s, corev1.EventTypeWarning, reason, message)
}

// record is the one way out for events, and masks whatever their source has let through.
func (e events) record(s subject, eventType, reason, message string) {
	e.recorder.Event(&corev1.ObjectReference{
		APIVersion: e.watch.GVK.GroupVersion().String(), Kind: e.watch.GVK.Kind,
		Namespace: s.resource.Namespace, Name: s.resource.Name, UID: s.resource.UID,
	}, eventType, reason, s.cache.secrets().LongText(s.respell(message)))
}

// routine lists the reasons that every rollout passes through, or that have an event of their own.
var routine = []status.Reason{"", status.Healthy, status.Progressing, status.Uninstalling, status.RolledBack}

// harmless lists the reasons that are worth an event, but no warning.
var harmless = []status.Reason{status.HookRunning, status.CanaryRunning, status.Paused, status.Stopped, status.ReleaseBusy, status.DependencyNotReady, status.ValuesMissing, status.AwaitingChart}

// statusChanged makes an event when the reason of Ready changes, unless that is only a retry going through the same reasons again.
func (e events) statusChanged(s subject, before, next status.Status, isRetry bool) {
	ready := next.Ready()
	was, is := status.Reason(before.Ready().Reason), status.Reason(ready.Reason)
	switch {
	case was == is, isRetry && (is == status.HookRunning || is == status.ReleaseFailed):
	case is == status.Healthy && !slices.Contains(routine, was), slices.Contains(harmless, is):
		e.tell(s, ready.Reason, ready.Message)
	case !slices.Contains(routine, is):
		e.warn(s, ready.Reason, ready.Message)
	}
	if contest, message := contestIn(next); contest.Question == plan.Answered && !meta.IsStatusConditionTrue(before.Conditions, status.ConditionContested) {
		e.warn(s, status.ConditionContested, message)
	}
	if drifted := meta.FindStatusCondition(next.Conditions, status.ConditionDrifted); drifted != nil && !meta.IsStatusConditionTrue(before.Conditions, drifted.Type) {
		e.warn(s, drifted.Type, drifted.Message)
	}
	for _, c := range next.Conditions {
		reason, isTrouble := troubles[trouble{c.Type, c.Status}]
		if old := meta.FindStatusCondition(before.Conditions, c.Type); isTrouble && (old == nil || old.Message != c.Message) {
			e.warn(s, reason, c.Message)
		}
	}
}

type trouble struct {
	condition string
	status    metav1.ConditionStatus
}

// troubles holds the reason of the event for each condition that is told whenever it has news.
var troubles = map[trouble]string{
	{status.ConditionRouted, metav1.ConditionFalse}:           "NotRouted",
	{status.ConditionModified, metav1.ConditionTrue}:          status.ConditionModified,
	{status.ConditionScheduleFailed, metav1.ConditionTrue}:    status.ConditionScheduleFailed,
	{status.ConditionOutputFailed, metav1.ConditionTrue}:      status.ConditionOutputFailed,
	{status.ConditionUnknownAnnotation, metav1.ConditionTrue}: status.ConditionUnknownAnnotation,
}

func (e events) deployed(s subject, run *runningStep, revision *record.Revision) {
	if run.step == plan.Scale {
		e.tell(s, "Scaled", fmt.Sprintf("Scaled; revision %d is deployed", revision.Number))
		return
	}
	switch {
	case run.action == record.Rollback:
		if !run.isRepeat {
			e.warn(s, string(status.RolledBack), fmt.Sprintf("Undid an upgrade; revision %d is the rollback", revision.Number))
		}
		return
	case !e.deploys.take(s.resource.Namespace):
		return
	case run.action == record.Install:
		e.tell(s, "Installed", fmt.Sprintf("Installed revision %d", revision.Number))
	default:
		e.tell(s, "Upgraded", fmt.Sprintf("Upgraded to revision %d", revision.Number))
	}
	if len(e.watch.Overrides) == 0 {
		return
	}
	secrets := s.cache.secrets()
	for _, key := range slices.Sorted(maps.Keys(e.watch.Overrides)) {
		value := secrets.Text(e.watch.Overrides[key])
		if e.hideOverrides || redact.IsCredential(key) {
			value = "****"
		}
		e.warn(s, "OverrideValuesInUse", fmt.Sprintf("Chart value %q is set to %q by the operator's watches.yaml", key, value))
	}
}
