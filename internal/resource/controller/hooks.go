package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/health"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/resource/plan"
)

const (
	// podlessGrace is how long a hook's Job may have no pod before it counts as stuck.
	podlessGrace = 10 * time.Second
	// hookPoll is how often to read a hook that is not mirrored, and the pods of one that has none at work.
	hookPoll = 5 * time.Second
)

// podName starts the message of a pod that was refused. It is new with each try, and the status should hold still.
var podName = regexp.MustCompile(`^Error creating: (pods "[^"]*" is forbidden: )?`)

// hookPods is the pods of a hook's Job. They are read and not watched, so that a thousand hooks are not a thousand watches.
type hookPods struct {
	job types.UID
	// next is when to read them again. A new spec may stop the hook, and so needs a fresh look.
	next        time.Time
	fingerprint string
	pods        []corev1.Pod
	known       bool
}

// observeHook looks at the hook that the latest record waits for. It makes no
// difference whether the action is still running here or died with an earlier process.
func (o *childObserver) observeHook(ctx context.Context, s subject, seen *observed) (err error) {
	note := seen.history.LatestNote()
	if seen.Release.State != plan.Locked && seen.Release.Deferred != plan.Begun || note == nil || note.Hook == nil {
		s.cache.hookPods = hookPods{}
		return nil
	}
	ref := note.Hook.Ref
	live, watched := s.children.Mirrored(ref)
	if !watched {
		seen.timer.Await(s.now.Add(hookPoll))
		live, err = s.children.Get(ctx, ref)
	}
	if status.LacksRight(err) {
		return nil // The step that waits for the hook will tell.
	}
	if err != nil || live == nil {
		return err
	}
	if progress := hook.ProgressOf(live, o.hookTimeout); !progress.Finished && !seen.timer.Passed(progress.Deadline) {
		seen.Release.Hook = o.pods.diagnoseHook(ctx, s, ref, live, &seen.timer)
		if problem := seen.Release.Hook.Problem; seen.Release.Hook.State == plan.HookWorking && !seen.Resource.Deleting {
			if seen.Release.Change == plan.InputsChanged {
				problem.Message += ". A newer spec waits for it"
			}
			// In the foreground a Job outlasts its pod, and so keeps the next one from running beside that.
			problem.Message += fmt.Sprintf(". To cancel it: kubectl delete %s -n %s %s --cascade=foreground", strings.ToLower(ref.Kind), ref.Namespace, ref.Name)
		}
	}
	return nil
}

func (o *podObserver) diagnoseHook(ctx context.Context, s subject, ref manifest.Ref, live *mirror.Object, timer *plan.Timer) plan.Hook {
	working := plan.Hook{State: plan.HookWorking, Problem: status.Waiting(status.HookRunning, "Waiting for hook %s. See: %s", ref, hook.LogsCommand(ref))}
	pods := make([]corev1.Pod, 1)
	known := ref.Kind == "Pod" && json.Unmarshal(live.JSON, &pods[0]) == nil
	if ref.Kind == "Job" {
		pods, known = o.podsOfHook(ctx, s, live, timer)
	}
	if !known || health.IsWorking(pods) {
		return working
	}
	examination := newExamination(ctx, s)
	cause := examination.Diagnose(pods)
	if timer.Await(examination.Again); cause != nil && cause.Reason != status.CrashLooping {
		return plan.Hook{State: plan.HookStuck, Problem: &status.Problem{Reason: cause.Reason, Message: fmt.Sprintf("Hook %s: %s", ref, cause.Message), Stalled: cause.Stalled}}
	}
	if len(pods) == 0 && timer.Passed(live.CreationTimestamp.Add(podlessGrace)) {
		if rejection := o.lastEvent(ctx, &s.cache.hookEvent, live, "FailedCreate", timer); rejection != "" {
			return plan.Hook{State: plan.HookStuck, Problem: status.Failing(status.PodsRejected, "Hook %s cannot create its pod: %s", ref, podName.ReplaceAllString(rejection, ""))}
		}
		return plan.Hook{State: plan.HookStuck, Problem: status.Waiting(status.HookRunning, "Hook %s has no pod. See: kubectl describe job -n %s %s", ref, ref.Namespace, ref.Name)}
	}
	return working
}

// podsOfHook returns the pods of a Job, and false while they are not known or the Job says that one is ready.
func (o *podObserver) podsOfHook(ctx context.Context, s subject, job *mirror.Object, timer *plan.Timer) ([]corev1.Pod, bool) {
	cached := &s.cache.hookPods
	if cached.job != job.UID {
		*cached = hookPods{job: job.UID, next: s.now.Add(podGrace), fingerprint: s.fingerprint}
	}
	if gjson.GetBytes(job.JSON, "status.ready").Int() > 0 {
		cached.known = false
	} else if timer.Passed(cached.next) || cached.fingerprint != s.fingerprint {
		list, err := o.core.Pods(job.Namespace).List(ctx, metav1.ListOptions{LabelSelector: batchv1.ControllerUidLabel + "=" + string(job.UID), ResourceVersion: "0"})
		*cached = hookPods{job: job.UID, next: s.now.Add(hookPoll), fingerprint: s.fingerprint, known: err == nil}
		if err == nil {
			cached.pods = slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		} else if status.LacksRight(err) {
			cached.next = s.now.Add(plan.MaxBackoff)
		}
		timer.Await(cached.next)
	}
	return cached.pods, cached.known
}
