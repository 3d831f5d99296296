package mirror

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

const (
	pageSize = 500
	// listTimeout is twice what the API server gives a request.
	listTimeout = 2 * time.Minute
)

// listWatch serves the reflector, and reports how its first attempt went.
type listWatch struct {
	source Source
	query  Query
	feed   *feed
	first  chan error
	once   sync.Once
	// isResuming is whether the next watch follows another, and not a list.
	isResuming bool
	// streamed is the watch that the last list came by, if it did, until the reflector takes it.
	streamed watch.Interface
}

func (l *listWatch) forReflector() cache.ListerWatcher {
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: l.list, WatchFuncWithContext: l.watch}, l)
}

// report hands over the first outcome. If that is an error, it holds the
// reflector until the feed has ended, so that the error is not logged too.
func (l *listWatch) report(ctx context.Context, err error) {
	l.once.Do(func() {
		if l.first <- err; err != nil {
			<-ctx.Done()
		}
	})
}

func (l *listWatch) narrow(options metav1.ListOptions) metav1.ListOptions {
	options.LabelSelector = l.query.Selector.String()
	return options
}

// list trims each page as it comes, which bounds the memory of a start.
func (l *listWatch) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	// A list at version 0 may be stale, and is never paged.
	if options.ResourceVersion = ""; options.Continue == "" {
		l.feed.store.beginList()
	}
	l.isResuming = false
	if l.streamed != nil {
		l.streamed.Stop()
		l.streamed = nil
	}
	// Whatever goes wrong with streaming, a list in pages either works or tells the cause.
	if _, isUnstreamed := l.source.unstreamed.Load(l.query.Resource); options.Continue == "" && !isUnstreamed {
		list, events, err := l.streamList(l.feed.lifetime)
		if err == nil {
			l.streamed = events
			return list, nil
		}
		if apierrors.IsInvalid(err) || errors.Is(err, errNotStreamed) && l.feed.lifetime.Err() == nil {
			l.source.unstreamed.Store(l.query.Resource, nil)
		}
	}
	limited, cancel := context.WithTimeout(ctx, min(l.source.MaxSilence, listTimeout))
	defer cancel()
	page, err := l.page(limited, l.narrow(options))
	if options.Continue != "" && apierrors.IsResourceExpired(err) {
		return nil, err // The reflector then asks for the whole list at once.
	}
	if err != nil {
		l.report(ctx, err)
		l.feed.listFailed(ctx, err)
		return nil, err
	}
	accessor, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	trimmed := &metainternal.List{ListMeta: metav1.ListMeta{
		ResourceVersion: accessor.GetResourceVersion(), Continue: accessor.GetContinue(),
	}}
	return trimmed, meta.EachListItem(page, func(item runtime.Object) error {
		kept, err := l.feed.store.entryOf(item)
		trimmed.Items = append(trimmed.Items, kept)
		return err
	})
}

func (l *listWatch) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if l.query.Detail == Whole {
		return l.source.Dynamic.Resource(l.query.Resource).Namespace(l.query.Namespace).List(ctx, options)
	}
	return l.source.Metadata.Resource(l.query.Resource).Namespace(l.query.Namespace).List(ctx, options)
}

func (l *listWatch) watch(ctx context.Context, options metav1.ListOptions) (events watch.Interface, err error) {
	if l.isResuming {
		l.checkVersion(ctx)
	}
	l.isResuming = true
	watching, isTrusted := l.feed.trust.beginWatch(ctx, func() {
		logr.FromContextOrDiscard(ctx).V(1).Info("A watch has gone silent, so it is renewed", "resource", l.query.Resource.String())
		l.feed.trust.lose(context.DeadlineExceeded)
	})
	switch {
	case !isTrusted:
		return nil, apierrors.NewResourceExpired("the last watch failed") // The reflector then lists.
	case l.streamed != nil:
		events, l.streamed = l.streamed, nil
		context.AfterFunc(watching, events.Stop)
	default:
		events, err = l.open(watching, options)
	}
	if l.report(ctx, err); err != nil && !apierrors.IsTooManyRequests(err) {
		l.feed.trust.lose(err)
	}
	return events, err
}

func (l *listWatch) open(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.TimeoutSeconds = new(int64(l.source.MaxSilence.Seconds() * 5 / 6))
	if l.query.Detail == Whole {
		return l.source.watchWhole(ctx, l.query, l.narrow(options))
	}
	return l.source.Metadata.Resource(l.query.Resource).Namespace(l.query.Namespace).Watch(ctx, l.narrow(options))
}

// checkVersion makes sure that the cluster has not been restored to before the stream's version. A watch from the future would only be silent.
func (l *listWatch) checkVersion(ctx context.Context) {
	if l.feed.trust.err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	switch page, err := l.source.Metadata.Resource(l.query.Resource).Namespace(l.query.Namespace).List(ctx, metav1.ListOptions{Limit: 1}); {
	case err != nil:
		l.feed.trust.lose(err)
	case newer(l.feed.store.position(), page.ResourceVersion):
		l.feed.trust.lose(ErrBehind)
	}
}

// IsWatchListSemanticsUnSupported makes the reflector list and then watch, so
// that a watch that has opened means a store that is filled. Streaming is left to list.
func (l *listWatch) IsWatchListSemanticsUnSupported() bool { return true }
