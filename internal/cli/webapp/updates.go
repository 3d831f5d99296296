package webapp

import (
	"context"
	"fmt"
	"iter"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/webapp-operator/internal/base/status"
)

// pollInterval is the pause before asking again for something that is not watched.
const pollInterval = time.Second

// updates yields a WebApp and then each later state of it, until it yields an error. An informer
// would not do: it may start from a cache that is older than the state that it is to follow.
func (s *session) updates(ctx context.Context, a *app) iter.Seq2[*app, error] {
	return func(yield func(*app, error) bool) {
		for yield(a, nil) && s.watchFrom(ctx, a, yield) {
			var err error
			if a, err = s.reread(ctx, a); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// watchFrom yields changes for as long as one watch lasts, and reports whether more are wanted.
func (s *session) watchFrom(ctx context.Context, a *app, yield func(*app, error) bool) bool {
	watcher, err := s.webApps(a.Namespace).Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + a.Name, ResourceVersion: a.ResourceVersion})
	if err != nil {
		return true
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		obj, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type != watch.Modified {
			break
		}
		if next, err := parse(obj, nil); !yield(next, err) || err != nil {
			return false
		}
	}
	return true
}

// reread gets the present state, and sits out an API server that is away.
func (s *session) reread(ctx context.Context, a *app) (*app, error) {
	for sleep(ctx, pollInterval) {
		next, err := s.get(ctx, a.Namespace, a.Name)
		switch {
		case apierrors.IsNotFound(err), err == nil && next.UID != a.UID:
			return nil, fmt.Errorf("the WebApp %s has been deleted", a.Name)
		case ctx.Err() != nil:
		case status.IsPassing(err):
			s.warn("Trying again: %s", err)
		default:
			return next, err
		}
	}
	return nil, context.Cause(ctx)
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
