package mirror

import (
	"context"
	"errors"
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
	// opened is closed when the first attempt is over, and openErr is set before that if it has failed.
	opened  chan struct{}
	openErr error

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

// feeds holds the feed that new streams of each query join.
type feeds struct {
	mu    sync.Mutex
	byKey map[feedKey]*feed
}

// join returns a stream of the query's feed, and starts that feed if there is none. It does not wait for the feed to open.
// A feed that has lost its watch is not joined, so that the caller learns the cause from an attempt of its own.
func (s Source) join(ctx context.Context, query Query, onChange Handler) *Stream {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	if found := s.shared.byKey[query.key()]; found != nil && found.trust.err() == nil {
		if stream := found.join(ctx, onChange); stream != nil {
			return stream
		}
	}
	f := s.newFeed(ctx, query)
	s.shared.byKey[query.key()] = f
	stream := f.join(ctx, onChange)
	go f.start(s)
	return stream
}

// newFeed takes only the logger from ctx, since the feed may outlast the stream that it is made for.
func (s Source) newFeed(ctx context.Context, query Query) *feed {
	f := &feed{trust: trust{maxSilence: s.MaxSilence}, peers: s.peers, opened: make(chan struct{}), handlers: map[*Stream]Handler{}}
	f.store = newStore(query, f.announce)
	f.lifetime, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.peers.Store(f, nil)
	context.AfterFunc(f.lifetime, func() {
		s.peers.Delete(f)
		f.trust.lose(f.lifetime.Err())
		s.shared.mu.Lock()
		defer s.shared.mu.Unlock()
		if s.shared.byKey[query.key()] == f {
			delete(s.shared.byKey, query.key())
		}
	})
	return f
}

// start returns once the objects are listed and watched, or the first attempt has failed.
func (f *feed) start(source Source) {
	defer close(f.opened)
	query := f.store.query
	lister := &listWatch{source: source, query: query, feed: f, first: make(chan error, 1)}
	reflector := cache.NewReflectorWithOptions(lister.forReflector(), nil, reflectorStore{f.store, f}, cache.ReflectorOptions{
		Name: query.Resource.String(), TypeDescription: query.Resource.Resource,
	})
	reflector.WatchListPageSize = pageSize
	go reflector.RunWithContext(f.lifetime)
	select {
	case f.openErr = <-lister.first:
	case <-f.lifetime.Done():
		f.openErr = f.lifetime.Err()
	}
	if f.openErr != nil {
		f.stop()
	}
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
