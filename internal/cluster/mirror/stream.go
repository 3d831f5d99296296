package mirror

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// Query says what a stream holds.
type Query struct {
	Resource schema.GroupVersionResource
	// Namespace is empty for all of them.
	Namespace string
	// Selector is nil for every object.
	Selector labels.Selector
	// Name narrows the stream to one object.
	Name   string
	Detail Detail
	// ManagedFields keeps Object.Managed, which can be as large as the object itself.
	ManagedFields bool
	// GroupBy is the label that Group looks objects up by.
	GroupBy string
}

// Stream is the present state of the objects that a query matches.
type Stream struct {
	store *store
	// Close ends the stream.
	Close context.CancelFunc
}

// Open starts a stream that lasts until ctx ends or it is closed. It returns once
// the objects are listed and watched, or with the error of the first attempt.
// Later errors are retried.
func (s Source) Open(ctx context.Context, query Query, onChange Handler) (*Stream, error) {
	if query.Selector == nil {
		query.Selector = labels.Everything()
	}
	ctx, cancel := context.WithCancel(ctx)
	stream := &Stream{store: newStore(query, onChange), Close: cancel}
	source := &listWatch{source: s, query: query, first: make(chan error, 1)}
	reflector := cache.NewReflectorWithOptions(source.forReflector(), nil, stream.store, cache.ReflectorOptions{
		Name: query.Resource.String(), TypeDescription: query.Resource.Resource,
	})
	go reflector.RunWithContext(ctx)

	var err error
	select {
	case err = <-source.first:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("watch %s: %w", query.Resource.GroupResource(), err)
	}
	return stream, nil
}

// Get returns an object, or nil.
func (s *Stream) Get(namespace, name string) *Object { return s.store.get(namespace, name) }

// List returns the objects in a namespace, or in all if it is empty, in no order.
func (s *Stream) List(namespace string) []*Object {
	s.store.mu.RLock()
	defer s.store.mu.RUnlock()
	var found []*Object
	for key, obj := range s.store.objects {
		if namespace == "" || key.Namespace == namespace {
			found = append(found, obj)
		}
	}
	return found
}

// Group returns the objects of a namespace whose GroupBy label has this value, in no order.
func (s *Stream) Group(namespace, value string) []*Object {
	s.store.mu.RLock()
	defer s.store.mu.RUnlock()
	return slices.Collect(maps.Values(s.store.groups[types.NamespacedName{Namespace: namespace, Name: value}]))
}

// Put takes in the answer to a request, if it is ahead of the watch.
func (s *Stream) Put(answer metav1.Object) {
	obj, err := s.store.trim(answer)
	if err != nil || !s.store.query.Selector.Matches(labels.Set(answer.GetLabels())) {
		return // The watch is still right, only later.
	}
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	old := s.store.objects[keyOf(obj)]
	if newer(obj.ResourceVersion, s.store.version) && (old == nil || newer(obj.ResourceVersion, old.ResourceVersion)) {
		s.store.set(keyOf(obj), obj)
	}
}

// Drop takes in that an object is gone, unless another of its name has come since.
func (s *Stream) Drop(namespace, name string, uid types.UID) {
	key := types.NamespacedName{Namespace: namespace, Name: name}
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	if old := s.store.objects[key]; old != nil && old.UID == uid {
		s.store.set(key, nil)
	}
}
