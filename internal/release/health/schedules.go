package health

import (
	"encoding/json"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Schedule is a CronJob. That says when it last started a run, but not how this ended.
type Schedule struct {
	// Status has no LastRun.
	Status status.Schedule
	// Ended is the Job of the last run, and Due its time. Both are zero while there is none, or one is under way.
	Ended manifest.Ref
	Due   metav1.Time
}

func scheduleOf(ref manifest.Ref, live *mirror.Object) *Schedule {
	var cronJob batchv1.CronJob
	if !ref.Is("batch", "CronJob") || live.Annotations[annotation.Process] == "" || json.Unmarshal(live.JSON, &cronJob) != nil {
		return nil
	}
	schedule := &Schedule{Status: status.Schedule{
		Name: live.Annotations[annotation.Process], Suspended: ptr.Deref(cronJob.Spec.Suspend, false), LastSuccessTime: cronJob.Status.LastSuccessfulTime,
	}}
	if due := cronJob.Status.LastScheduleTime; due != nil && len(cronJob.Status.Active) == 0 {
		// The controller names a Job after the minute in which it is due.
		name := ref.Name + "-" + strconv.FormatInt(due.Unix()/60, 10)
		schedule.Due, schedule.Ended = *due, manifest.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: ref.Namespace, Name: name}
	}
	return schedule
}

// RunOf returns how the Job of the last run ended, or nil if it has not.
func (s *Schedule) RunOf(live *mirror.Object) *status.Run {
	var job batchv1.Job
	if live == nil || json.Unmarshal(live.JSON, &job) != nil {
		return nil
	}
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete:
			return &status.Run{Job: job.Name, Time: s.Due, Outcome: status.OutcomeSucceeded}
		case c.Type == batchv1.JobFailed:
			return &status.Run{Job: job.Name, Time: s.Due, Outcome: status.OutcomeFailed, Reason: c.Reason}
		}
	}
	return nil
}
