package hook

import (
	"context"
	"fmt"
	"time"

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
	live, err := w.Client.Get(ctx, ref)
	if err != nil || isGone(live) {
		return err
	}
	if _, err := w.await(ctx, ref, live, isGone); err != nil {
		return fmt.Errorf("wait for the deletion of %s: %w", ref, err)
	}
	return nil
}

// await returns the first state of ref that satisfies isOver. Nil is its absence. Known is its state a moment ago.
// It follows the mirror that all hooks share, so that no wait needs a watch of its own.
func (w Waiter) await(ctx context.Context, ref manifest.Ref, known *mirror.Object, isOver func(*mirror.Object) bool) (*mirror.Object, error) {
	w.OnWait()
	stream, _ := w.Client.HookStream(ref)
	if stream == nil {
		return w.poll(ctx, ref, isOver)
	}
	stream.Put(known)
	over := make(chan *mirror.Object, 1)
	// Every state is looked at, since a Job can finish and expire between two glances.
	consider := func(live *mirror.Object) {
		if isOver(live) {
			select {
			case over <- live:
			default:
			}
		}
	}
	defer stream.Follow(ref.Namespace, ref.Name, consider)()
	consider(stream.Get(ref.Namespace, ref.Name))
	select {
	case live := <-over:
		if live != nil && live.UID == known.UID {
			return live, nil
		}
	case <-stream.Done():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The mirror also lacks an object that lacks our label.
	return w.poll(ctx, ref, isOver)
}

func (w Waiter) poll(ctx context.Context, ref manifest.Ref, isOver func(*mirror.Object) bool) (live *mirror.Object, err error) {
	err = wait.PollUntilContextCancel(ctx, unwatchedPoll, true, func(ctx context.Context) (bool, error) {
		live, err = w.Client.Get(ctx, ref)
		return err == nil && isOver(live), err
	})
	return live, err
}
