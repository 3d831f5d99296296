package mirror

import (
	"context"
	"errors"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// streamPatience is how long a streamed list may deliver nothing. A server that does not know the option never says that the list has ended.
const streamPatience = 10 * time.Second

var errNotStreamed = errors.New("the API server does not stream lists")

// streamList asks for the list as the first events of a watch, which Kubernetes allows by default from 1.34 on. That takes one request
// in place of one for each page and one for the watch, and neither side holds a page in memory. It returns the watch too, still open.
func (l *listWatch) streamList(ctx context.Context) (_ *metainternal.List, _ watch.Interface, err error) {
	ctx, cancel := context.WithCancel(ctx)
	patience := min(streamPatience, l.source.MaxSilence)
	silence := time.AfterFunc(patience, cancel)
	defer func() {
		if silence.Stop(); err != nil {
			cancel()
		}
	}()
	events, err := l.open(ctx, metav1.ListOptions{SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true})
	if err != nil {
		return nil, nil, err
	}
	events = stopping{events, cancel}
	list, err := l.collect(events, func() { silence.Reset(patience) })
	if err != nil {
		// Only silence speaks against the server. A connection that was cut does not.
		if ctx.Err() != nil {
			err = errNotStreamed
		}
		events.Stop()
	}
	return list, events, err
}

// collect takes events up to the bookmark that ends the list.
func (l *listWatch) collect(events watch.Interface, onEvent func()) (*metainternal.List, error) {
	list := &metainternal.List{}
	for event := range events.ResultChan() {
		onEvent()
		obj, isObject := event.Object.(metav1.Object)
		switch {
		case !isObject:
			return nil, apierrors.FromObject(event.Object)
		case event.Type == watch.Added:
			kept, err := l.feed.store.entryOf(obj)
			if err != nil {
				return nil, err
			}
			list.Items = append(list.Items, kept)
		case event.Type != watch.Bookmark:
			return nil, errNotStreamed
		case obj.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true":
			list.ResourceVersion = obj.GetResourceVersion()
			return list, nil
		}
	}
	return nil, io.ErrUnexpectedEOF
}

// stopping is a watch that ends its context when it is stopped.
type stopping struct {
	watch.Interface
	cancel context.CancelFunc
}

func (s stopping) Stop() {
	s.Interface.Stop()
	s.cancel()
}
