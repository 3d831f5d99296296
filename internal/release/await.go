package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/health"
)

const (
	// jobDeadlineSlack lets a Job report its own deadline before ours passes.
	jobDeadlineSlack = 30 * time.Second
	// unwatchedPoll is how often to read an object that may not be watched.
	unwatchedPoll = 2 * time.Second
)

// HookProgress is how far a hook's Job or Pod has come.
type HookProgress struct {
	Finished bool
	// Failure is empty unless it finished badly.
	Failure string
	// Deadline is when it is given up on. It does not move with a restart of the operator.
	Deadline time.Time
}

// ProgressOf reads the progress of a Job or a Pod.
func ProgressOf(live *mirror.Object, timeout time.Duration) HookProgress {
	var hook struct {
		Spec struct {
			ActiveDeadlineSeconds int64 `json:"activeDeadlineSeconds"`
		} `json:"spec"`
		Status struct {
			Phase      corev1.PodPhase        `json:"phase"`
			Conditions []batchv1.JobCondition `json:"conditions"`
		} `json:"status"`
	}
	_ = json.Unmarshal(live.JSON, &hook) // The API server has validated it.
	if own := time.Duration(hook.Spec.ActiveDeadlineSeconds) * time.Second; own >= timeout {
		timeout = own + jobDeadlineSlack
	}
	progress := HookProgress{Deadline: live.CreationTimestamp.Add(timeout), Finished: hook.Status.Phase == corev1.PodSucceeded}
	if hook.Status.Phase == corev1.PodFailed {
		progress.Finished, progress.Failure = true, "failed"
	}
	for _, condition := range hook.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			progress.Finished = true
		case condition.Type == batchv1.JobFailed:
			progress.Finished, progress.Failure = true, "failed ("+condition.Reason+")"
		}
	}
	return progress
}

// awaitCompletion waits for a hook to end. Helm's own wait cannot be cancelled,
// and takes a deleted Job for one that succeeded.
func (r *run) awaitCompletion(ref manifest.Ref, created *unstructured.Unstructured) error {
	start, err := mirror.Trim(created, mirror.Whole)
	if err != nil {
		return err
	}
	progress := ProgressOf(start, r.client.Watch.HookTimeout)
	if !progress.Finished {
		ctx, cancel := context.WithDeadline(r.ctx, progress.Deadline)
		defer cancel()
		isOver := func(live *mirror.Object) bool {
			return live == nil || live.UID != start.UID || ProgressOf(live, 0).Finished
		}
		switch live, err := r.await(ctx, ref, isOver); {
		case r.ctx.Err() != nil || err != nil && ctx.Err() == nil:
			return errors.Join(err, r.ctx.Err())
		case err != nil:
			progress.Failure = "did not finish within " + progress.Deadline.Sub(start.CreationTimestamp.Time).String()
		case live == nil || live.UID != start.UID:
			progress.Failure = "was deleted before it finished"
		default:
			progress = ProgressOf(live, 0)
		}
	}
	if progress.Failure == "" {
		return nil
	}
	return status.Failing(status.HookFailed, "Hook %s %s%s. See: %s. %s", ref, progress.Failure, r.exitOf(ref, created), LogsCommand(ref), HowToRetry)
}

// LogsCommand returns the command that shows a hook's output.
func LogsCommand(ref manifest.Ref) string {
	if ref.Kind == "Job" {
		return fmt.Sprintf("kubectl logs -n %s job/%s", ref.Namespace, ref.Name)
	}
	return fmt.Sprintf("kubectl logs -n %s %s", ref.Namespace, ref.Name)
}

// exitOf says how a failed hook's container ended, if that can be found out.
func (r *run) exitOf(ref manifest.Ref, hook metav1.Object) string {
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + ref.Name}
	if ref.Kind == "Job" {
		options = metav1.ListOptions{LabelSelector: batchv1.ControllerUidLabel + "=" + string(hook.GetUID())}
	}
	pods, err := r.client.Core.Pods(ref.Namespace).List(r.ctx, options)
	if err != nil {
		return ""
	}
	for _, pod := range pods.Items {
		for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			if exit := container.State.Terminated; exit != nil && exit.ExitCode != 0 {
				return " with " + health.DescribeExit(exit)
			}
		}
	}
	return ""
}

// awaitDeletion waits until an object that this run deleted is gone. A hook has
// the hooks' timeout for that; uninstall-wait has none.
func (r *run) awaitDeletion(obj manifest.Object) error {
	deleted := r.hooks.deleted[obj.ID()]
	if deleted == nil {
		return nil
	}
	ref := refOf(obj, deleted)
	if live, err := r.client.Children.Get(r.ctx, ref); err != nil || live == nil {
		return err
	}
	ctx := r.ctx
	if obj.Hook {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.client.Watch.HookTimeout)
		defer cancel()
	}
	if _, err := r.await(ctx, ref, func(live *mirror.Object) bool { return live == nil || live.UID != deleted.GetUID() }); err != nil {
		return fmt.Errorf("wait for the deletion of %s: %w", ref, err)
	}
	return nil
}

// await returns the first state of ref that satisfies isOver. Nil is its absence.
func (r *run) await(ctx context.Context, ref manifest.Ref, isOver func(*mirror.Object) bool) (*mirror.Object, error) {
	r.Waiting()
	resource, err := r.client.Children.APIs.Snapshot().AnyVersion(ref.GVK())
	if err != nil {
		return nil, err
	}
	over := make(chan *mirror.Object, 1)
	// Every state is looked at, since a Job can finish and expire between two glances.
	consider := func(_, live *mirror.Object) {
		if isOver(live) {
			select {
			case over <- live:
			default:
			}
		}
	}
	stream, err := r.client.Children.Open(ctx, mirror.Query{Resource: resource.GroupVersionResource, Namespace: ref.Namespace, Name: ref.Name}, consider)
	if apierrors.IsForbidden(err) {
		return r.poll(ctx, ref, isOver)
	}
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	consider(nil, stream.Get(ref.Namespace, ref.Name))
	select {
	case live := <-over:
		return live, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *run) poll(ctx context.Context, ref manifest.Ref, isOver func(*mirror.Object) bool) (live *mirror.Object, err error) {
	err = wait.PollUntilContextCancel(ctx, unwatchedPoll, true, func(ctx context.Context) (bool, error) {
		live, err = r.client.Children.Read(ctx, ref)
		return err == nil && isOver(live), err
	})
	return live, err
}
