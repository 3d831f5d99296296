package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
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
	core      corev1client.PodsGetter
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
	if verdict.Problem == nil {
		cached.pods.stop()
	} else if w := verdict.Workload; w != nil && w.Pods != nil {
		pods, _ := o.podsOf(s, &cached.pods, *w.Pods, timer)
		verdict.Problem = health.Worse(verdict.Problem, o.examine(ctx, s, pods, w.ProbeHint, timer))
		if rejection := cached.pods.rejection(w); rejection != "" {
			verdict.Problem = status.Failing(status.PodsRejected, "%s cannot create pods: %s", w.Ref, rejection)
		}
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

func (o *podObserver) examine(ctx context.Context, s subject, pods []corev1.Pod, probeHint string, timer *plan.Timer) *status.Problem {
	lacks := map[string]string{}
	examination := health.Examination{
		Now: s.now, ProbeHint: probeHint,
		WasCrashLooping: s.cache.written.Ready().Reason == string(status.CrashLooping),
		Lacks: func(namespace string, need health.Need) string {
			key := fmt.Sprint(need)
			if _, asked := lacks[key]; !asked {
				lacks[key] = lackOf(ctx, s.children, namespace, need)
			}
			return lacks[key]
		},
	}
	problem := examination.Diagnose(pods)
	timer.Await(examination.Again)
	return problem
}

func lackOf(ctx context.Context, client child.Client, namespace string, need health.Need) string {
	ref := manifest.Ref{APIVersion: "v1", Kind: need.Kind, Namespace: namespace, Name: need.Name}
	live, err := client.Get(ctx, ref)
	if err != nil {
		return ""
	}
	if live == nil {
		return ref.String() + " does not exist"
	}
	for _, item := range need.Keys {
		if key := gjson.Escape(item.Key); !gjson.GetBytes(live.JSON, "data."+key).Exists() && !gjson.GetBytes(live.JSON, "binaryData."+key).Exists() {
			return ref.String() + " has no key " + item.Key
		}
	}
	return ""
}
