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
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// feed is one watch and its store. Streams with equal queries share a feed, which ends with the last of them.
type feed struct {
	store *store
	trust trust
	// peers holds every open feed of the source.
	peers *sync.Map
	// lifetime ends when stop is called.
	lifetime context.Context
	stop     context.CancelFunc

	mu       sync.Mutex
	handlers map[*Stream]Handler
}

// feedKey is a Query in a form that can be compared.
type feedKey struct {
	resource                     schema.GroupVersionResource
	namespace, selector, groupBy string
	detail                       Detail
	managedFields, packed        bool
}

func (q Query) key() feedKey {
	return feedKey{q.Resource, q.Namespace, q.Selector.String(), q.GroupBy, q.Detail, q.ManagedFields, q.Packed}
}

// newFeed takes only the logger from ctx, since the feed may outlast the stream that it is made for.
func (s Source) newFeed(ctx context.Context, query Query) *feed {
	f := &feed{trust: trust{maxSilence: s.MaxSilence}, peers: s.peers, handlers: map[*Stream]Handler{}}
	f.store = newStore(query, f.announce)
	f.lifetime, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.peers.Store(f, nil)
	context.AfterFunc(f.lifetime, func() {
		s.peers.Delete(f)
		s.shared.CompareAndDelete(query.key(), f)
		f.trust.lose(f.lifetime.Err())
	})
	return f
}

// start returns once the objects are listed and watched, or with the error of the first attempt.
func (f *feed) start(source Source) (err error) {
	query := f.store.query
	lister := &listWatch{source: source, query: query, feed: f, first: make(chan error, 1)}
	reflector := cache.NewReflectorWithOptions(lister.forReflector(), nil, reflectorStore{f.store, f}, cache.ReflectorOptions{
		Name: query.Resource.String(), TypeDescription: query.Resource.Resource,
	})
	reflector.WatchListPageSize = pageSize
	go reflector.RunWithContext(f.lifetime)
	select {
	case err = <-lister.first:
	case <-f.lifetime.Done():
		err = f.lifetime.Err()
	}
	if err != nil {
		f.stop()
		return fmt.Errorf("watch %s: %w", query.Resource.GroupResource(), err)
	}
	source.shared.Store(query.key(), f)
	if f.lifetime.Err() != nil {
		source.shared.CompareAndDelete(query.key(), f)
	}
	return nil
}

// join returns a stream that lasts until ctx ends or it is closed, or nil if the feed has ended.
func (f *feed) join(ctx context.Context, onChange Handler) *Stream {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lifetime.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	stream := &Stream{feed: f, done: ctx.Done(), Close: cancel}
	f.handlers[stream] = onChange
	detach := context.AfterFunc(f.lifetime, cancel)
	context.AfterFunc(ctx, func() {
		detach()
		f.mu.Lock()
		defer f.mu.Unlock()
		if delete(f.handlers, stream); len(f.handlers) == 0 {
			f.stop()
		}
	})
	return stream
}

func (f *feed) listeners() []Handler {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.handlers))
}

func (f *feed) announce(old, next *Object) {
	for _, handler := range f.listeners() {
		handler(old, next)
	}
}

func (f *feed) listFailed(ctx context.Context, err error) {
	f.trust.lose(err)
	// An API server that has just started refuses all until it has read the roles.
	isForbidden := apierrors.IsForbidden(err) && !errors.Is(f.trust.err(), ErrBehind)
	if f.store.position() == "" || !apierrors.IsNotFound(err) && !isForbidden {
		return
	}
	logr.FromContextOrDiscard(ctx).Info("A watch is closed, since its kind or the right to it has gone", "cause", err.Error())
	listeners := f.listeners()
	f.stop()
	// Whoever depends on these objects has to find another way to them.
	for obj := range f.store.all("") {
		for _, handler := range listeners {
			handler(obj, obj)
		}
	}
}

// reflectorStore lets a feed hear how its lists and watches go.
type reflectorStore struct {
	*store
	feed *feed
}

// UpdateResourceVersion is called for each event of a watch, bookmarks included.
func (r reflectorStore) UpdateResourceVersion(string) { r.feed.trust.heard() }

func (r reflectorStore) Replace(items []any, version string) error {
	// Time has gone back, so every feed that has been further holds what a restore has undone.
	if newer(r.position(), version) {
		for peer := range r.feed.peers.Range {
			if peer := peer.(*feed); newer(peer.store.position(), version) {
				peer.trust.lose(ErrBehind)
			}
		}
	}
	err := r.store.Replace(items, version)
	if err == nil {
		r.feed.trust.regain()
	}
	return err
}
