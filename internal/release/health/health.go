// Package health judges a release by its children, with kstatus, and asks their
// pods for the cause when a workload is not well.
package health

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Child is the health of one object.
type Child struct {
	// Problem is nil if it is healthy.
	Problem *status.Problem
	// Workload is nil unless it is a Deployment, a StatefulSet or a DaemonSet.
	Workload *Workload
	// Route is nil unless it is an Ingress or an HTTPRoute, and Schedule unless it is a CronJob that status is to show.
	Route    *Route
	Schedule *Schedule
}

// Workload is an object that keeps pods running.
type Workload struct {
	Ref    manifest.Ref
	Status status.Workload
	// Pods is nil until the workload's controller has seen its present spec and tried to make pods.
	Pods      *PodQuery
	Serving   bool
	Stopped   bool
	ProbeHint string
	// Process is its name in status.workers, if it has one.
	Process string
	// Watch is how long new pods must stay up before they are trusted. It is nil unless the chart asks for that.
	Watch *time.Duration
	// Progressed is when a Deployment's rollout last moved, and RolledOut whether every pod is of the present template.
	Progressed time.Time
	RolledOut  bool
	// Rejection is why a Deployment says that it cannot create pods. It may be about an earlier template.
	Rejection string
	// GaveUp is whether a Deployment is past its own progress deadline.
	GaveUp bool
}

// Assess judges one child. Live is nil if it is missing. BindsLate reports whether a storage class waits for a claim's first pod.
func Assess(ref manifest.Ref, live *mirror.Object, bindsLate func(class string) bool) Child {
	if live == nil {
		return Child{Problem: status.Waiting(status.Progressing, "%s does not exist", ref)}
	}
	var child Child
	result, err := compute(ref, live, bindsLate)
	switch {
	case err != nil:
		child.Problem = status.Waiting(status.Progressing, "%s has a status that cannot be read: %s", ref, err)
	case result.Status == kstatus.FailedStatus:
		child.Problem = status.Failing(status.Unhealthy, "%s: %s", ref, result.Message)
	case result.Status != kstatus.CurrentStatus:
		child.Problem = status.Waiting(status.Progressing, "%s: %s", ref, result.Message)
	}
	if ref.IsWorkload() {
		child.addWorkload(ref, live)
	}
	child.Route, child.Schedule = routeOf(ref, live), scheduleOf(ref, live)
	return child
}

// workloadFields is what the three kinds of workload say, each with its part of it.
type workloadFields struct {
	Spec struct {
		Selector                *metav1.LabelSelector `json:"selector"`
		ProgressDeadlineSeconds int32                 `json:"progressDeadlineSeconds"`
	} `json:"spec"`
	Status struct {
		appsv1.DeploymentStatus
		UpdateRevision         string `json:"updateRevision"`
		CurrentNumberScheduled int32  `json:"currentNumberScheduled"`
		UpdatedNumberScheduled int32  `json:"updatedNumberScheduled"`
		NumberReady            int32  `json:"numberReady"`
	} `json:"status"`
}

func (c *Child) addWorkload(ref manifest.Ref, live *mirror.Object) {
	var fields workloadFields
	if json.Unmarshal(live.JSON, &fields) != nil {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(fields.Spec.Selector)
	if err != nil {
		return
	}
	counts := fields.Status
	w := &Workload{
		Ref: ref,
		Status: status.Workload{
			Replicas:        cmp.Or(counts.Replicas, counts.CurrentNumberScheduled),
			ReadyReplicas:   cmp.Or(counts.ReadyReplicas, counts.NumberReady),
			UpdatedReplicas: cmp.Or(counts.UpdatedReplicas, counts.UpdatedNumberScheduled),
			Selector:        selector.String(),
			URL:             live.Annotations[annotation.URL],
		},
		Stopped:   live.Annotations[annotation.Stopped] == "true",
		ProbeHint: live.Annotations[annotation.ProbeHint],
		Process:   live.Annotations[annotation.Process],
	}
	if seconds, err := strconv.ParseUint(live.Annotations[annotation.WatchSeconds], 10, 31); err == nil {
		w.Watch = new(time.Duration(seconds) * time.Second)
	}
	w.Serving = w.Status.ReadyReplicas > 0
	c.Workload = w
	if counts.ObservedGeneration != live.Generation {
		return
	}
	w.RolledOut = w.Status.UpdatedReplicas == w.Status.Replicas
	if c.Problem != nil && c.Problem.Stalled {
		// The resource's own deadline decides when slow becomes failed.
		w.GaveUp, c.Problem = true, status.Waiting(status.Progressing, "%s", c.Problem.Message)
	}
	for _, condition := range counts.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			w.Rejection = condition.Message
		}
		if condition.Type == appsv1.DeploymentProgressing && condition.Status == corev1.ConditionTrue {
			w.Progressed = condition.LastUpdateTime.Time
		} else if condition.Reason == "ProgressDeadlineExceeded" {
			w.Progressed = condition.LastUpdateTime.Add(-time.Duration(fields.Spec.ProgressDeadlineSeconds) * time.Second)
		}
	}
	if w.Status.Replicas > 0 || w.Rejection != "" {
		w.Pods = newestPods(ref, live, selector, counts.UpdateRevision)
	}
}

func newestPods(ref manifest.Ref, live *mirror.Object, selector labels.Selector, updateRevision string) *PodQuery {
	query := &PodQuery{Namespace: ref.Namespace, Selector: selector, Owner: live.UID}
	switch ref.Kind {
	case "Deployment":
		query.ReplicaSetRevision = cmp.Or(live.Annotations[deploymentRevision], "unknown")
	case "StatefulSet":
		query.Labels = labels.Set{appsv1.StatefulSetRevisionLabel: updateRevision}
	case "DaemonSet":
		query.Labels = labels.Set{"pod-template-generation": live.Annotations[appsv1.DeprecatedTemplateGeneration]}
	}
	return query
}

// Worse returns the problem that says more, and of two equal ones the first.
func Worse(a, b *status.Problem) *status.Problem {
	if severity(b) > severity(a) {
		return b
	}
	return a
}

func severity(problem *status.Problem) int {
	switch {
	case problem == nil:
		return 0
	case problem.Stalled:
		return 4
	case problem.Reason == status.Progressing:
		return 1
	case problem.Reason == status.ProbeFailing:
		return 2
	}
	return 3
}

// Overdue returns what problem becomes once the progress deadline has passed.
func Overdue(problem *status.Problem) *status.Problem {
	switch problem.Reason {
	case status.Progressing:
		return status.Failing(status.ProgressDeadlineExceeded, "%s", problem.Message)
	case status.ProbeFailing, status.Unschedulable, status.ConfigMissing:
		return status.Failing(problem.Reason, "%s", problem.Message)
	}
	return problem
}
