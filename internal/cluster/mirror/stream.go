package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	Detail   Detail
	// ManagedFields keeps Object.Managed, which can be as large as the object itself.
	ManagedFields bool
	// GroupBy is the label that Group looks objects up by.
	GroupBy string
	// AlsoUnder, if set, returns the further groups that an object is in.
	AlsoUnder func(*Object) []string
}

// Stream is the present state of the objects that a query matches.
type Stream struct {
	store *store
	trust trust
	// peers holds every open stream of the source.
	peers *sync.Map
	done  <-chan struct{}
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
	ctx, cancel := context.WithCancel(ctx)
	stream := &Stream{store: newStore(query, onChange), trust: trust{maxSilence: s.MaxSilence}, peers: s.streams, done: ctx.Done(), Close: cancel}
	s.streams.Store(stream, nil)
	context.AfterFunc(ctx, func() {
		s.streams.Delete(stream)
		stream.trust.lose(ctx.Err())
	})
	source := &listWatch{source: s, query: query, stream: stream, first: make(chan error, 1)}
	reflector := cache.NewReflectorWithOptions(source.forReflector(), nil, reflectorStore{stream.store, stream}, cache.ReflectorOptions{
		Name: query.Resource.String(), TypeDescription: query.Resource.Resource,
	})
	reflector.WatchListPageSize = pageSize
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

// reflectorStore lets a stream hear how its lists and watches go.
type reflectorStore struct {
	*store
	stream *Stream
}

// UpdateResourceVersion is called for each event of a watch, bookmarks included.
func (r reflectorStore) UpdateResourceVersion(string) { r.stream.trust.heard() }

func (r reflectorStore) Replace(items []any, version string) error {
	// Time has gone back, so every stream that has been further holds what a restore has undone.
	if newer(r.position(), version) {
		for peer := range r.stream.peers.Range {
			if peer := peer.(*Stream); newer(peer.store.position(), version) {
				peer.trust.lose(ErrBehind)
			}
		}
	}
	err := r.store.Replace(items, version)
	if err == nil {
		r.stream.trust.regain()
	}
	return err
}

func (s *Stream) listFailed(ctx context.Context, err error) {
	s.trust.lose(err)
	// An API server that has just started refuses all until it has read the roles.
	isForbidden := apierrors.IsForbidden(err) && !errors.Is(s.Err(), ErrBehind)
	if s.store.position() == "" || !apierrors.IsNotFound(err) && !isForbidden {
		return
	}
	logr.FromContextOrDiscard(ctx).Info("A watch is closed, since its kind or the right to it has gone", "cause", err.Error())
	s.Close()
	// Whoever depends on these objects has to find another way to them.
	for _, obj := range s.List("") {
		s.store.onChange(obj, obj)
	}
}

// Err is nil while the stream follows the cluster. Otherwise it is ErrBehind or, if that has lasted, its cause.
func (s *Stream) Err() error { return s.trust.err() }

// Done is closed when the stream has ended.
func (s *Stream) Done() <-chan struct{} { return s.done }

// IsClosed reports whether it has.
func (s *Stream) IsClosed() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Follow calls handler with each later state of one object, which is nil for its absence, until stop is called. It must not block.
func (s *Stream) Follow(namespace, name string, handler func(*Object)) (stop func()) {
	return s.store.follow(types.NamespacedName{Namespace: namespace, Name: name}, handler)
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
		if s.store.sinceList != nil {
			s.store.sinceList[keyOf(obj)] = true
		}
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
