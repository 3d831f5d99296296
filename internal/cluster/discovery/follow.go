package discovery

import (
	"context"
	"math"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/webapp-operator/internal/cluster/mirror"
)

// Discovery trails a CRD's own status, so each change is followed by a quick look and a later one.
const (
	quickLook = 200 * time.Millisecond
	laterLook = 2 * time.Second
)

// Follow keeps the snapshot current until ctx ends, by watching CRDs. Without the right
// to do that, or while a group has not answered, it refreshes every period unless that is zero.
func (c *Cache) Follow(ctx context.Context, source mirror.Source, period time.Duration) {
	for ctx.Err() == nil && !c.IsUnwatched() {
		c.follow(ctx, source, period)
	}
}

// follow returns when its watch has been closed.
func (c *Cache) follow(ctx context.Context, source mirror.Source, period time.Duration) {
	log := logr.FromContextOrDiscard(ctx)
	refresh := func(context.Context) {
		if err := c.Refresh(0); err != nil {
			log.Error(err, "Cannot refresh the list of APIs")
		}
	}
	changed := make(chan struct{}, 1)
	stream, err := watchCRDs(ctx, source, refresh, func(_, _ *mirror.Object) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		c.unwatched.Store(true)
		log.Info("Cannot watch CRDs, so new APIs are noticed later", "cause", err.Error())
		if period > 0 {
			wait.UntilWithContext(ctx, refresh, period)
		}
		return
	}
	var quick <-chan time.Time
	later := time.After(laterLook) // A CRD may have come since the first snapshot.
	for {
		if later == nil && len(c.Snapshot().Unknown) > 0 && period > 0 {
			later = time.After(period)
		}
		select {
		case <-stream.Done():
			return
		case <-changed:
			if later = time.After(laterLook); quick == nil {
				quick = time.After(quickLook)
			}
		case <-quick:
			quick = nil
			refresh(ctx)
		case <-later:
			later = nil
			refresh(ctx)
		}
	}
}

// IsUnwatched reports whether a new API goes unnoticed until somebody calls Refresh.
func (c *Cache) IsUnwatched() bool { return c.unwatched.Load() }

// watchCRDs gives up only if it is forbidden, so that an outage at the start does not last as long as the process.
func watchCRDs(ctx context.Context, source mirror.Source, meanwhile func(context.Context), onChange mirror.Handler) (stream *mirror.Stream, err error) {
	query := mirror.Query{Resource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), Detail: mirror.Version}
	delay := wait.Backoff{Duration: time.Second, Factor: 2, Steps: math.MaxInt, Cap: time.Minute}.DelayFunc()
	err = delay.Until(ctx, true, true, func(context.Context) (_ bool, err error) {
		stream, err = source.Open(ctx, query, onChange)
		if err == nil || apierrors.IsForbidden(err) {
			return true, err
		}
		meanwhile(ctx)
		return false, nil
	})
	return stream, err
}
