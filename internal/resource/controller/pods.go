package controller

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/health"
	"example.com/webapp-operator/internal/resource/plan"
)

const (
	// podGrace spares a rollout that is quick the cost of watching its pods.
	podGrace = 2 * time.Second
)

// podObserver asks pods why their workload or hook is not well. They only add detail, so an operator that may not read them goes on without.
type podObserver struct {
	// lifetime is that of the watches, which outlast a pass.
	lifetime  context.Context
	source    mirror.Source
	core      corev1client.CoreV1Interface
	wake      func(types.NamespacedName)
	forbidden sync.Once
}

// podCache watches the pods of one workload while there is a reason to.
type podCache struct {
	owner types.UID
	// openAt is when to open the watch.
	openAt    time.Time
	watch     *health.PodWatch
	forbidden bool
	probe     eventCache
}

func (c *podCache) stop() {
	if c.watch != nil {
		c.watch.Close()
	}
	*c = podCache{}
}

// podsOf returns the pods, and false while they are not known.
func (o *podObserver) podsOf(s subject, cached *podCache, query health.PodQuery, timer *plan.Timer) ([]corev1.Pod, bool) {
	if cached.owner != query.Owner || cached.watch != nil && cached.watch.IsClosed() {
		cached.stop()
		cached.owner, cached.openAt = query.Owner, s.now.Add(podGrace)
	}
	if cached.watch == nil && timer.Passed(cached.openAt) {
		key := keyOf(s.resource)
		var err error
		cached.watch, err = health.WatchPods(o.lifetime, o.source, query, func() { o.wake(key) })
		if cached.forbidden = apierrors.IsForbidden(err); cached.forbidden {
			cached.openAt = s.now.Add(plan.MaxBackoff)
			o.forbidden.Do(func() {
				logr.FromContextOrDiscard(o.lifetime).Info("Cannot watch pods, so status will not say why one is unwell", "cause", err.Error())
			})
		} else if err != nil {
			cached.openAt = s.now.Add(podGrace)
			timer.Await(cached.openAt)
		}
	}
	if cached.watch == nil {
		return nil, false
	}
	pods, err := cached.watch.Pods(query)
	return pods, err == nil
}

// diagnose returns a child's health, with the cause that its pods give.
func (o *podObserver) diagnose(ctx context.Context, s subject, cached *childCache, timer *plan.Timer) health.Child {
	verdict := cached.health
	w := verdict.Workload
	if verdict.Problem == nil || w == nil || w.Pods == nil {
		return verdict
	}
	pods, _ := o.podsOf(s, &cached.pods, *w.Pods, timer)
	examination := newExamination(ctx, s)
	examination.ProbeHint = w.ProbeHint
	examination.ProbeReport = func(pod *corev1.Pod) string { return o.lastEvent(ctx, &cached.pods.probe, pod, "Unhealthy", timer) }
	problem := examination.Diagnose(pods)
	if timer.Await(examination.Again); problem != nil && w.Process != "" && w.Ref != s.cache.primary {
		problem = &status.Problem{Reason: problem.Reason, Message: w.Ref.String() + ": " + problem.Message, Stalled: problem.Stalled}
	}
	verdict.Problem = health.Worse(verdict.Problem, problem)
	if rejection := cached.pods.rejection(w); rejection != "" {
		verdict.Problem = status.Failing(status.PodsRejected, "%s cannot create pods: %s", w.Ref, rejection)
	}
	// Only a Deployment notes its progress. The other kinds make their next pod when the last is ready.
	if len(pods) > 0 && w.Ref.Kind != "Deployment" {
		verdict.Workload = new(*w)
		verdict.Workload.Progressed = slices.MaxFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }).CreationTimestamp.Time
	}
	return verdict
}

// rejection prefers the ReplicaSet's word, since a Deployment keeps the first message that it copied.
func (c *podCache) rejection(w *health.Workload) string {
	switch {
	case c.watch != nil:
		return c.watch.Rejection(*w.Pods)
	case c.forbidden:
		return w.Rejection
	}
	return ""
}

func newExamination(ctx context.Context, s subject) *health.Examination {
	lacks := map[string]string{}
	return &health.Examination{
		Now:             s.now,
		WasCrashLooping: s.cache.written.Ready().Reason == string(status.CrashLooping),
		Lacks: func(namespace string, need health.Need) string {
			key := fmt.Sprint(need)
			if _, asked := lacks[key]; !asked {
				lacks[key] = lackOf(ctx, s.children, namespace, need)
			}
			return lacks[key]
		},
	}
}

func lackOf(ctx context.Context, client child.Client, namespace string, need health.Need) string {
	switch live, err := client.Get(ctx, need.In(namespace)); {
	case err != nil:
		return ""
	case live == nil:
		return need.Lack(nil)
	default:
		return need.Lack(live.JSON)
	}
}

// crashes returns those of the deployed revision's new pods. It goes by the workloads that are unhealthy
// or, with all, by every one. Known is false while pods that can be read have yet to be.
func (o *podObserver) crashes(s subject, seen *observed, all bool) (_ []health.Crash, known bool) {
	var pods []corev1.Pod
	known = true
	for _, obj := range s.cache.deployed.Objects {
		cached := s.cache.children[obj.ID()]
		if w := cached.health.Workload; cached.health.Problem == nil && !all || seen.Resource.Deleting {
			cached.pods.stop()
		} else if w != nil && w.Pods != nil {
			found, areKnown := o.podsOf(s, &cached.pods, *w.Pods, &seen.timer)
			pods, known = append(pods, found...), known && (areKnown || cached.pods.forbidden)
		}
	}
	if len(pods) == 0 {
		return nil, known
	}
	return health.Crashes(pods, trialStart(seen.history, s.cache.lastHealthy)), known
}
