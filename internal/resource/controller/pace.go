package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/cluster/mirror"
)

// A pass looks at every child, and a change of any child asks for a pass. If each got one, the cost of
// an upgrade would grow with the square of the chart's size. So passes are kept apart in proportion to it.
const (
	childrenPerGap = 100
	gap            = 25 * time.Millisecond
)

// pace is when the next pass may be, unless the resource is edited. Its zero value lets any pass go.
type pace struct {
	resource *mirror.Object
	next     time.Time
}

// pacedPass makes a pass or, if it is too soon for one, returns when it will not be.
func (r *Reconciler) pacedPass(ctx context.Context, key types.NamespacedName) (wakeAt time.Time, err error) {
	resource, _ := r.resources.get(key)
	if c := r.cacheOf(key); c != nil && r.Clock.Now().Before(c.pace.next) && !isEdit(c.pace.resource, resource) {
		return c.pace.next, nil
	}
	wakeAt, err = r.pass(ctx, key)
	if c := r.cacheOf(key); c != nil {
		// A pass that failed has a backoff of its own.
		if c.pace = (pace{}); err == nil && len(c.children) >= childrenPerGap {
			c.pace = pace{resource, r.Clock.Now().Add(time.Duration(len(c.children)) * gap / childrenPerGap)}
		}
		if resource, _ = r.resources.get(key); err == nil && wakeAt.IsZero() {
			r.resting.put(c, resource)
		}
	}
	return wakeAt, err
}
