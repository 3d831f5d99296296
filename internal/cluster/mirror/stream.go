package mirror

import (
	"context"
	"fmt"
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Query says what a stream holds.
type Query struct {
	Resource schema.GroupVersionResource
	// Namespace is empty for all of them.
	Namespace string
	// Selector is nil for every object.
	Selector labels.Selector
	Detail   Detail
	// ManagedFields keeps Object.Managed, which can be as large as the object itself.
	ManagedFields bool
	// Packed keeps objects compressed. It suits a stream of many that are alike, and seldom all looked at.
	Packed bool
	// GroupBy is the label that Group looks objects up by.
	GroupBy string
	// AlsoUnder, if set, returns the further groups that an object is in. Queries with the same GroupBy must agree on it.
	AlsoUnder func(*Object) []string
}

// Stream is the present state of the objects that a query matches.
type Stream struct {
	*feed
	done <-chan struct{}
	// Close ends the stream.
	Close context.CancelFunc
}

// Open starts a stream that lasts until ctx ends or it is closed. It returns once
// the objects are listed and watched, or with the error of the first attempt.
// Later errors are retried, unless the kind or the right to list it has gone, which closes the stream.
func (s Source) Open(ctx context.Context, query Query, onChange Handler) (*Stream, error) {
	if query.Selector == nil {
		query.Selector = labels.Everything()
	}
	stream := s.join(ctx, query, onChange)
	var err error
	select {
	case <-stream.opened:
		err = stream.openErr
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("watch %s: %w", query.Resource.GroupResource(), err)
	}
	return stream, nil
}

// Err is nil while the stream follows the cluster. Otherwise it is ErrBehind or, if that has lasted, its cause.
func (s *Stream) Err() error {
	if err := s.trust.err(); err != nil || !s.IsClosed() {
		return err
	}
	return ErrBehind
}

// Done is closed when the stream has ended.
func (s *Stream) Done() <-chan struct{} { return s.done }

// IsClosed reports whether it has.
func (s *Stream) IsClosed() bool {
	select {
	case <-s.done:
		return true
	default:
		return s.lifetime.Err() != nil
	}
}

// Follow calls handler with each later state of one object, which is nil for its absence, until stop is called. It must not block.
func (s *Stream) Follow(namespace, name string, handler func(*Object)) (stop func()) {
	return s.store.follow(types.NamespacedName{Namespace: namespace, Name: name}, handler)
}

// Get returns an object, or nil.
func (s *Stream) Get(namespace, name string) *Object { return s.store.get(namespace, name).object() }

// All yields the objects in a namespace, or in all if it is empty, in no order. Unlike List, it unpacks only one at a time.
func (s *Stream) All(namespace string) iter.Seq[*Object] { return s.store.all(namespace) }

// List returns what All yields.
func (s *Stream) List(namespace string) []*Object { return slices.Collect(s.All(namespace)) }

// Group returns the objects of a namespace whose GroupBy label has this value, in no order.
func (s *Stream) Group(namespace, value string) []*Object {
	s.store.mu.RLock()
	members := slices.Clone(s.store.groups[types.NamespacedName{Namespace: namespace, Name: value}])
	s.store.mu.RUnlock()
	return slices.Collect(objectsOf(members))
}

// Put takes in the answer to a request, if it is ahead of the watch.
func (s *Stream) Put(answer metav1.Object) {
	if !s.store.query.Selector.Matches(labels.Set(answer.GetLabels())) {
		return
	}
	kept, err := s.store.entryOf(answer)
	if err != nil {
		return // The watch is still right, only later.
	}
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	old := s.store.entries[kept.key]
	if newer(kept.version, s.store.version) && (old == nil || newer(kept.version, old.version)) {
		s.store.set(kept.key, kept)
		if s.store.sinceList != nil {
			s.store.sinceList[kept.key] = true
		}
	}
}

// Drop takes in that an object is gone, unless another of its name has come since.
func (s *Stream) Drop(namespace, name string, uid types.UID) {
	key := types.NamespacedName{Namespace: namespace, Name: name}
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if old := s.store.entries[key]; old != nil && old.object().UID == uid {
		s.store.set(key, nil)
	}
}

// Attach keeps a value beside one version of an object, for as long as that is the one which the stream has.
func (s *Stream) Attach(obj metav1.Object, value any) {
	if kept := s.entryAt(obj); kept != nil {
		kept.mu.Lock()
		defer kept.mu.Unlock()
		kept.attachment = value
	}
}

// Attachment returns what Attach was given for this version of an object, or nil.
func (s *Stream) Attachment(obj metav1.Object) any {
	kept := s.entryAt(obj)
	if kept == nil {
		return nil
	}
	kept.mu.Lock()
	defer kept.mu.Unlock()
	return kept.attachment
}

func (s *Stream) entryAt(obj metav1.Object) *entry {
	if kept := s.store.get(obj.GetNamespace(), obj.GetName()); kept != nil && kept.version == obj.GetResourceVersion() && kept.object().UID == obj.GetUID() {
		return kept
	}
	return nil
}
