package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release"
)

func (p *pass) event(eventType, reason, message string) {
	p.Events.Event(&corev1.ObjectReference{
		APIVersion: p.watch.GVK.GroupVersion().String(), Kind: p.watch.GVK.Kind,
		Namespace: p.resource.Namespace, Name: p.resource.Name, UID: p.resource.UID,
	}, eventType, reason, message)
}

// routine lists the reasons that every rollout passes through, or that have an event of their own.
var routine = []status.Reason{"", status.Healthy, status.Progressing, status.Uninstalling, status.RolledBack}

// calm lists the reasons that are worth an event, but no warning.
var calm = []status.Reason{status.HookRunning, status.Paused, status.Stopped, status.ReleaseBusy}

// announceChange makes an event when the reason of Ready changes, and so never one for each retry.
func (p *pass) announceChange(before metav1.Condition, next status.Status) {
	ready := next.Ready()
	was, is := status.Reason(before.Reason), status.Reason(ready.Reason)
	switch {
	case was == is:
	case is == status.Healthy && !slices.Contains(routine, was), slices.Contains(calm, is):
		p.event(corev1.EventTypeNormal, ready.Reason, ready.Message)
	case !slices.Contains(routine, is):
		p.event(corev1.EventTypeWarning, ready.Reason, ready.Message)
	}
}

func (p *pass) announceDeployed(ctx context.Context, kind release.Action, revision *release.Revision) {
	logr.FromContextOrDiscard(ctx).Info("Deployed a revision", "action", kind, "revision", revision.Number)
	switch kind {
	case release.Rollback:
		p.metrics.RolledBack()
		p.event(corev1.EventTypeWarning, string(status.RolledBack), fmt.Sprintf("Undid an upgrade; revision %d is the rollback", revision.Number))
		return
	case release.Install:
		p.event(corev1.EventTypeNormal, "Installed", fmt.Sprintf("Installed revision %d", revision.Number))
	default:
		p.event(corev1.EventTypeNormal, "Upgraded", fmt.Sprintf("Upgraded to revision %d", revision.Number))
	}
	for _, key := range slices.Sorted(maps.Keys(p.watch.Overrides)) {
		value := revision.Redact(p.watch.Overrides[key])
		if p.SuppressOverrideValues || redact.IsCredential(key) {
			value = "****"
		}
		p.event(corev1.EventTypeWarning, "OverrideValuesInUse", fmt.Sprintf("Chart value %q is set to %q by the operator's watches.yaml", key, value))
	}
}
