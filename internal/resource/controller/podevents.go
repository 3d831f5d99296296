package controller

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/resource/plan"
)

// eventReads is how often the events of one object are read, at growing intervals. After that, a failure that lasts costs nothing.
const eventReads = 6

// eventCache is the last event of one reason about one object.
type eventCache struct {
	about   types.UID
	message string
	reads   plan.Retry
}

// lastEvent returns the message of an object's newest event with this reason, or "". Kubernetes says nowhere
// else what a probe got, or why a Job makes no pod. It only adds detail, so it is no error if events cannot be read.
func (o *podObserver) lastEvent(ctx context.Context, cached *eventCache, about metav1.Object, reason string, timer *plan.Timer) string {
	if cached.about != about.GetUID() {
		*cached = eventCache{about: about.GetUID()}
	}
	if cached.reads.Failures >= eventReads || !timer.Passed(cached.reads.At) {
		return cached.message
	}
	selector := fields.Set{"involvedObject.uid": string(about.GetUID()), "reason": reason}
	list, err := o.core.Events(about.GetNamespace()).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if cached.reads = cached.reads.After(nil, timer.Now); status.LacksRight(err) {
		cached.reads.Failures = eventReads
	} else if err == nil && len(list.Items) > 0 {
		cached.message = slices.MaxFunc(list.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message
	}
	timer.Await(cached.reads.At)
	return cached.message
}
