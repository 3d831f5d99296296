package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/health"
)

const (
	// podGrace spares a rollout that is quick the cost of watching its pods.
	podGrace = 2 * time.Second
	// podlessGrace is how long a hook's Job may have no pod before it counts as stuck.
	podlessGrace = 10 * time.Second
	// unwatchedHookPoll is how often to read a hook that is not mirrored.
	unwatchedHookPoll = 5 * time.Second
)

// podProbe watches the pods of one workload or Job while there is a reason to.
type podProbe struct {
	owner types.UID
	// next is when to open the watch.
	next      time.Time
	watch     *health.PodWatch
	forbidden bool
}

func (probe *podProbe) stop() {
	if probe.watch != nil {
		probe.watch.Close()
	}
	*probe = podProbe{}
}

// podsOf returns the pods, and false while they are not known. Pods only add
// detail, so an operator that may not read them goes on without.
func (p *pass) podsOf(probe *podProbe, query health.PodQuery) ([]corev1.Pod, bool) {
	if probe.owner != query.Owner {
		probe.stop()
		probe.owner, probe.next = query.Owner, p.now.Add(podGrace)
	}
	if probe.watch == nil && p.passed(probe.next) {
		r, key := p.Reconciler, keyOf(p.resource)
		var err error
		probe.watch, err = health.WatchPods(p.lifetime, p.Source, query, func() { r.enqueue(key, priorityChange) })
		if probe.forbidden = apierrors.IsForbidden(err); probe.forbidden {
			probe.next = p.now.Add(maxBackoff)
			p.podsForbidden.Do(func() {
				p.log.Info("Cannot watch pods, so status will not say why one is unwell", "cause", err.Error())
			})
		} else if err != nil {
			probe.next = p.now.Add(podGrace)
			p.wakeAt(probe.next)
		}
	}
	if probe.watch == nil {
		return nil, false
	}
	pods, err := probe.watch.Pods(query)
	return pods, err == nil
}

// diagnose returns a child's health, with the cause that its pods give.
func (p *pass) diagnose(ctx context.Context, state *childState) health.Child {
	verdict := state.health
	if verdict.Problem == nil {
		state.pods.stop()
	} else if w := verdict.Workload; w != nil && w.Pods != nil {
		pods, _ := p.podsOf(&state.pods, *w.Pods)
		verdict.Problem = health.Worse(verdict.Problem, p.examine(ctx, pods, w.ProbeHint))
		if rejection := state.pods.rejection(w); rejection != "" {
			verdict.Problem = status.Failing(status.PodsRejected, "%s cannot create pods: %s", w.Ref, rejection)
		}
	}
	return verdict
}

// rejection prefers the ReplicaSet's word, since a Deployment keeps the first message that it copied.
func (probe *podProbe) rejection(w *health.Workload) string {
	switch {
	case probe.watch != nil:
		return probe.watch.Rejection(*w.Pods)
	case probe.forbidden:
		return w.Rejection
	}
	return ""
}

func (p *pass) examine(ctx context.Context, pods []corev1.Pod, probeHint string) *status.Problem {
	lacks := map[string]string{}
	examination := health.Examination{
		Now: p.now, ProbeHint: probeHint,
		WasCrashLooping: p.memory.status.Ready().Reason == string(status.CrashLooping),
		Lacks: func(namespace string, need health.Need) string {
			key := fmt.Sprint(need)
			if _, asked := lacks[key]; !asked {
				lacks[key] = p.lackOf(ctx, namespace, need)
			}
			return lacks[key]
		},
	}
	problem := examination.Diagnose(pods)
	p.wakeAt(examination.Again)
	return problem
}

func (p *pass) lackOf(ctx context.Context, namespace string, need health.Need) string {
	ref := manifest.Ref{APIVersion: "v1", Kind: need.Kind, Namespace: namespace, Name: need.Name}
	live, err := p.children.Get(ctx, ref)
	if err != nil {
		return ""
	}
	if live == nil {
		return ref.String() + " does not exist"
	}
	for _, item := range need.Keys {
		_, inData, _ := unstructured.NestedFieldNoCopy(live.Object, "data", item.Key)
		_, inBinaryData, _ := unstructured.NestedFieldNoCopy(live.Object, "binaryData", item.Key)
		if !inData && !inBinaryData {
			return ref.String() + " has no key " + item.Key
		}
	}
	return ""
}

// observeHook looks at the hook that a locked record waits for. It makes no
// difference whether the action is still running here or died with an earlier process.
func (p *pass) observeHook(ctx context.Context) error {
	note := p.history.LatestNote()
	if !p.facts.locked || note == nil || note.Hook == nil {
		p.memory.hookPods.stop()
		return nil
	}
	ref := note.Hook.Ref
	live, err := p.liveHook(ctx, ref)
	if err != nil || live == nil {
		return err
	}
	if progress := release.ProgressOf(live, p.watch.HookTimeout); progress.Finished || p.passed(progress.Deadline) {
		return nil
	}
	p.facts.hook = hookWorking
	p.hookProblem = status.Waiting(status.HookRunning, "Waiting for hook %s. See: %s", ref, release.LogsCommand(ref))
	pods, known := p.hookPods(ref, live)
	if !known || health.IsWorking(pods) {
		return nil
	}
	if cause := p.examine(ctx, pods, ""); cause != nil && cause.Reason != status.CrashLooping {
		p.facts.hook = hookStuck
		p.hookProblem = &status.Problem{Reason: cause.Reason, Message: fmt.Sprintf("Hook %s: %s", ref, cause.Message), Stalled: cause.Stalled}
	} else if len(pods) == 0 && p.passed(live.CreationTimestamp.Add(podlessGrace)) {
		p.facts.hook = hookStuck
		p.hookProblem = status.Waiting(status.HookRunning, "Hook %s has no pod. See: kubectl describe job -n %s %s", ref, ref.Namespace, ref.Name)
	}
	return nil
}

func (p *pass) liveHook(ctx context.Context, ref manifest.Ref) (*mirror.Object, error) {
	if stream, _ := p.children.Stream(ref); stream != nil {
		return stream.Get(ref.Namespace, ref.Name), nil
	}
	p.wakeAt(p.now.Add(unwatchedHookPoll))
	return p.children.Read(ctx, ref)
}

func (p *pass) hookPods(ref manifest.Ref, live *mirror.Object) ([]corev1.Pod, bool) {
	if ref.Kind == "Pod" {
		pods := make([]corev1.Pod, 1)
		return pods, json.Unmarshal(live.JSON, &pods[0]) == nil
	}
	selector := labels.Set{batchv1.ControllerUidLabel: string(live.UID)}.AsSelector()
	return p.podsOf(&p.memory.hookPods, health.PodQuery{Namespace: ref.Namespace, Selector: selector, Owner: live.UID})
}
