package mirror

import (
	"context"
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
	stream *Stream
	first  chan error
	once   sync.Once
	// isResuming is whether the next watch follows another, and not a list.
	isResuming bool
}

func (l *listWatch) forReflector() cache.ListerWatcher {
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: l.list, WatchFuncWithContext: l.watch}, l)
}

// report hands over the first outcome. If that is an error, it holds the
// reflector until Open has ended the stream, so that the error is not logged too.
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
		l.stream.store.beginList()
	}
	l.isResuming = false
	limited, cancel := context.WithTimeout(ctx, min(l.source.MaxSilence, listTimeout))
	defer cancel()
	page, err := l.page(limited, l.narrow(options))
	if options.Continue != "" && apierrors.IsResourceExpired(err) {
		return nil, err // The reflector then asks for the whole list at once.
	}
	if err != nil {
		l.report(ctx, err)
		l.stream.listFailed(ctx, err)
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
		obj, err := meta.Accessor(item)
		if err != nil {
			return err
		}
		kept, err := Trim(obj, l.query.Detail)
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
	l.isResuming, options.TimeoutSeconds = true, new(int64(l.source.MaxSilence.Seconds()*5/6))
	watching, isTrusted := l.stream.trust.beginWatch(ctx, func() {
		logr.FromContextOrDiscard(ctx).V(1).Info("A watch has gone silent, so it is renewed", "resource", l.query.Resource.String())
		l.stream.trust.lose(context.DeadlineExceeded)
	})
	switch {
	case !isTrusted:
		return nil, apierrors.NewResourceExpired("the last watch failed") // The reflector then lists.
	case l.query.Detail == Whole:
		events, err = l.source.watchWhole(watching, l.query, l.narrow(options))
	default:
		events, err = l.source.Metadata.Resource(l.query.Resource).Namespace(l.query.Namespace).Watch(watching, l.narrow(options))
	}
	if l.report(ctx, err); err != nil && !apierrors.IsTooManyRequests(err) {
		l.stream.trust.lose(err)
	}
	return events, err
}

// checkVersion makes sure that the cluster has not been restored to before the stream's version. A watch from the future would only be silent.
func (l *listWatch) checkVersion(ctx context.Context) {
	if l.stream.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	switch page, err := l.source.Metadata.Resource(l.query.Resource).Namespace(l.query.Namespace).List(ctx, metav1.ListOptions{Limit: 1}); {
	case err != nil:
		l.stream.trust.lose(err)
	case newer(l.stream.store.position(), page.ResourceVersion):
		l.stream.trust.lose(ErrBehind)
	}
}

// IsWatchListSemanticsUnSupported makes the reflector list and then watch, so
// that a watch that has opened means a store that is filled.
func (l *listWatch) IsWatchListSemanticsUnSupported() bool { return true }
