package hook

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// unwatchedPoll is how often to read an object that may not be watched.
const unwatchedPoll = 2 * time.Second

// Waiter waits for single objects.
type Waiter struct {
	Client child.Client
	// OnWait is called before each wait, so that the caller can give its worker back.
	OnWait func()
}

// AwaitDeletion waits until an object that was deleted is gone, or ctx ends.
func (w Waiter) AwaitDeletion(ctx context.Context, ref manifest.Ref, deleted *mirror.Object) error {
	ref.Name = deleted.Name
	isGone := func(live *mirror.Object) bool { return live == nil || live.UID != deleted.UID }
	if live, err := w.Client.Get(ctx, ref); err != nil || isGone(live) {
		return err
	}
	if _, err := w.await(ctx, ref, isGone); err != nil {
		return fmt.Errorf("wait for the deletion of %s: %w", ref, err)
	}
	return nil
}

// await returns the first state of ref that satisfies isOver. Nil is its absence.
func (w Waiter) await(ctx context.Context, ref manifest.Ref, isOver func(*mirror.Object) bool) (*mirror.Object, error) {
	w.OnWait()
	resource, err := w.Client.APIs.Snapshot().AnyVersion(ref.GVK())
	if err != nil {
		return nil, err
	}
	over := make(chan *mirror.Object, 1)
	// Every state is looked at, since a Job can finish and expire between two glances.
	consider := func(_, live *mirror.Object) {
		if isOver(live) {
			select {
			case over <- live:
			default:
			}
		}
	}
	stream, err := w.Client.Open(ctx, mirror.Query{Resource: resource.GroupVersionResource, Namespace: ref.Namespace, Name: ref.Name}, consider)
	if apierrors.IsForbidden(err) {
		return w.poll(ctx, ref, isOver)
	}
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	consider(nil, stream.Get(ref.Namespace, ref.Name))
	select {
	case live := <-over:
		return live, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w Waiter) poll(ctx context.Context, ref manifest.Ref, isOver func(*mirror.Object) bool) (live *mirror.Object, err error) {
	err = wait.PollUntilContextCancel(ctx, unwatchedPoll, true, func(ctx context.Context) (bool, error) {
		live, err = w.Client.Get(ctx, ref)
		return err == nil && isOver(live), err
	})
	return live, err
}
