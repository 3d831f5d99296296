package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/health"
)

const (
	// jobDeadlineSlack lets a Job report its own deadline before ours passes.
	jobDeadlineSlack = 30 * time.Second
	// logLines is how much of the end of a container's log is copied, and logBytes the most that this may be.
	logLines, logBytes = 200, 64 << 10
)

// Progress is how far a hook's Job or Pod has come.
type Progress struct {
	Finished bool
	// Failure is empty unless it finished badly.
	Failure string
	// Deadline is when it is given up on. It does not move with a restart of the operator.
	Deadline time.Time
}

// ProgressOf reads the progress of a Job or a Pod.
func ProgressOf(live *mirror.Object, timeout time.Duration) Progress {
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
	progress := Progress{Deadline: live.CreationTimestamp.Add(timeout), Finished: hook.Status.Phase == corev1.PodSucceeded}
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

// awaitCompletion waits for a Job or a Pod to end. Unlike Helm, it does not take one that is deleted for a success.
func (r *Runner) awaitCompletion(ctx context.Context, s step, start *mirror.Object) error {
	ref := s.Ref
	ref.Name = start.Name
	progress := ProgressOf(start, r.Timeout)
	if !progress.Finished {
		limited, cancel := context.WithTimeout(ctx, progress.Deadline.Sub(r.Clock.Now()))
		defer cancel()
		isOver := func(live *mirror.Object) bool {
			return live == nil || live.UID != start.UID || ProgressOf(live, 0).Finished
		}
		live, err := r.await(limited, ref, start, isOver)
		if err != nil && limited.Err() != nil {
			live, err = r.Client.Get(ctx, ref) // The mirror may have been behind.
		}
		switch {
		case ctx.Err() != nil || err != nil:
			return errors.Join(err, ctx.Err())
		case !isOver(live):
			progress.Failure = "did not finish within " + progress.Deadline.Sub(start.CreationTimestamp.Time).String()
		case live == nil || live.UID != start.UID:
			return s.failing(ref, "was deleted before it finished")
		default:
			progress = ProgressOf(live, 0)
		}
	}
	if progress.Failure != "" {
		return r.failure(ctx, s, ref, start, progress.Failure)
	}
	if s.hook.Log.OnSuccess {
		pods, _ := r.podsOf(ctx, ref, start)
		r.copyLogs(ctx, ref, pods)
	}
	return nil
}

// failure says how a hook failed, and where its log can be read if there will still be one.
func (r *Runner) failure(ctx context.Context, s step, ref manifest.Ref, live *mirror.Object, how string) error {
	pods, known := r.podsOf(ctx, ref, live)
	message := how + exitOf(pods)
	copied := s.hook.Log.OnFailure && r.copyLogs(ctx, ref, pods)
	if !s.hook.Delete.OnFailure && (slices.ContainsFunc(pods, health.MayHaveLog) || !known) {
		message += ". See: " + LogsCommand(ref)
	} else if copied {
		message += ". Its output is in the operator's log"
	}
	return s.failing(ref, message)
}

// LogsCommand returns the command that shows a hook's output.
func LogsCommand(ref manifest.Ref) string {
	if ref.Kind == "Job" {
		return fmt.Sprintf("kubectl logs -n %s job/%s", ref.Namespace, ref.Name)
	}
	return fmt.Sprintf("kubectl logs -n %s %s", ref.Namespace, ref.Name)
}

// podsOf returns a hook's pods. They only add detail, so it is no error if they cannot be read.
func (r *Runner) podsOf(ctx context.Context, ref manifest.Ref, hook *mirror.Object) (pods []corev1.Pod, known bool) {
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + ref.Name}
	if ref.Kind == "Job" {
		options = metav1.ListOptions{LabelSelector: batchv1.ControllerUidLabel + "=" + string(hook.UID)}
	}
	list, err := r.Pods.Pods(ref.Namespace).List(ctx, options)
	if err != nil {
		return nil, false
	}
	return list.Items, true
}

func exitOf(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			if exit := container.State.Terminated; exit != nil && exit.ExitCode != 0 {
				return " with " + health.DescribeExit(exit)
			}
		}
	}
	return ""
}

// copyLogs follows helm.sh/hook-output-log-policy, as far as the operator may read logs. It reports whether it copied any.
func (r *Runner) copyLogs(ctx context.Context, ref manifest.Ref, pods []corev1.Pod) (copied bool) {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			log := logr.FromContextOrDiscard(ctx).WithValues("hook", ref.String(), "pod", pod.Name, "container", container.Name)
			options := &corev1.PodLogOptions{Container: container.Name, TailLines: new(int64(logLines)), LimitBytes: new(int64(logBytes))}
			output, err := r.Pods.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
			if err != nil {
				log.Info("Cannot read the output of a hook", "cause", err.Error())
				continue
			}
			log.Info("The output of a hook", "output", r.Redact(string(output)))
			copied = true
		}
	}
	return copied
}
