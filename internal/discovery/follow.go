package discovery

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"example.com/webapp-operator/internal/mirror"
)

// Discovery trails a CRD's own status, so each change is followed by a quick look and a later one.
const (
	quickLook = 200 * time.Millisecond
	laterLook = 2 * time.Second
)

// Follow keeps the snapshot current until ctx ends, by watching CRDs. Without the right
// to do that, or while a group has not answered, it refreshes every period unless that is zero.
func (c *Cache) Follow(ctx context.Context, source mirror.Source, period time.Duration) {
	log := logr.FromContextOrDiscard(ctx)
	refresh := func(context.Context) {
		if err := c.Refresh(0); err != nil {
			log.Error(err, "Cannot refresh the list of APIs")
		}
	}
	changed := make(chan struct{}, 1)
	err := watchCRDs(ctx, source, func(_, _ *mirror.Object) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	if err != nil && ctx.Err() == nil {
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
		case <-ctx.Done():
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

// watchCRDs tries for half a minute, so that a hiccup at the start does not last as long as the process.
func watchCRDs(ctx context.Context, source mirror.Source, onChange mirror.Handler) error {
	query := mirror.Query{Resource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), Detail: mirror.Version}
	mayPass := func(err error) bool { return !apierrors.IsForbidden(err) && ctx.Err() == nil }
	return retry.OnError(wait.Backoff{Duration: time.Second, Factor: 2, Steps: 6}, mayPass, func() error {
		_, err := source.Open(ctx, query, onChange)
		return err
	})
}
