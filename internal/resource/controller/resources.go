package controller

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/queue"
)

// waitingPoll is how often to look for a CRD or a right that the controller cannot start without.
const waitingPoll = 2 * time.Second

// resources mirrors the custom resources of one watch.
type resources struct {
	source   mirror.Source
	apis     *discovery.Cache
	gvk      schema.GroupVersionKind
	selector labels.Selector
	// namespaces is empty for all of them.
	namespaces []string
	log        logr.Logger
	onOpen     func(ctx context.Context, stream *mirror.Stream, namespace string)
	onChange   mirror.Handler
	enqueue    func(key types.NamespacedName, class queue.Class)

	mu      sync.Mutex
	streams map[string]resourceStream
}

// resourceStream is the resources of the watch in one namespace, or in all.
type resourceStream struct {
	*mirror.Stream
	source mirror.Source
	served schema.GroupVersionResource
}

func (s resourceStream) request(method string, resource *mirror.Object) *rest.Request {
	return s.source.Request(method, s.served, resource.Namespace).Name(resource.Name)
}

// write sends a change to the resource, and takes in the answer.
func (s resourceStream) write(ctx context.Context, request *rest.Request, contentType string, body []byte) (*mirror.Object, error) {
	answer, err := mirror.Send(ctx, request.Param("fieldManager", child.FieldManager), contentType, body)
	if err == nil {
		s.Put(answer)
	}
	return answer, err
}

// confirmAlive asks the API server whether the resource is still there and not being deleted. If not, the error is record.ErrStale.
func (s resourceStream) confirmAlive(ctx context.Context, resource *mirror.Object) error {
	live, err := s.source.Metadata.Resource(s.served).Namespace(resource.Namespace).Get(ctx, resource.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && (live.UID != resource.UID || live.DeletionTimestamp != nil) {
		return record.ErrStale
	}
	return err
}

// watch mirrors the kind in each watched namespace, once it is served. If its CRD or the right to it goes, it waits for that again.
func (r *resources) watch(ctx context.Context) {
	namespaces := r.namespaces
	served, found := r.awaitKind(ctx)
	if len(namespaces) == 0 || !served.Namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		go func(served discovery.Resource, found bool) {
			for ; found; served, found = r.awaitKind(ctx) {
				var stream *mirror.Stream
				if r.persist(ctx, "Waiting until the resources can be watched", func() (err error) {
					stream, err = r.open(ctx, served, namespace)
					return err
				}) {
					<-stream.Done()
					r.drop(namespace, stream)
				}
			}
		}(served, found)
	}
}

func (r *resources) awaitKind(ctx context.Context) (served discovery.Resource, found bool) {
	found = ctx.Err() == nil && r.persist(ctx, "Waiting for the CRD to be installed", func() (err error) {
		if served, err = r.apis.Snapshot().Resource(r.gvk); err != nil && r.apis.Refresh(waitingPoll/2) == nil {
			served, err = r.apis.Snapshot().Resource(r.gvk)
		}
		return err
	})
	return served, found
}

// drop has the resources of a stream that has ended forgotten.
func (r *resources) drop(namespace string, stream *mirror.Stream) {
	r.mu.Lock()
	delete(r.streams, namespace)
	r.mu.Unlock()
	for _, resource := range stream.List("") {
		r.enqueue(keyOf(resource), queue.Change)
	}
}

// persist tries until it succeeds or ctx ends, and says once why it is waiting.
func (r *resources) persist(ctx context.Context, message string, try func() error) bool {
	said := false
	return wait.PollUntilContextCancel(ctx, waitingPoll, true, func(context.Context) (bool, error) {
		err := try()
		if err != nil && !said {
			r.log.Info(message, "kind", r.gvk.String(), "cause", err.Error())
			said = true
		}
		return err == nil, nil
	}) == nil
}

func (r *resources) open(ctx context.Context, served discovery.Resource, namespace string) (*mirror.Stream, error) {
	query := mirror.Query{Resource: served.GroupVersionResource, Namespace: namespace, Selector: r.selector}
	stream, err := r.source.Open(ctx, query, r.onChange)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.streams[namespace] = resourceStream{stream, r.source, served.GroupVersionResource}
	r.mu.Unlock()
	r.log.Info("Watching resources", "kind", r.gvk.String(), "namespace", namespace)
	r.onOpen(ctx, stream, namespace)
	return stream, nil
}

// get returns a mirrored resource, or nil, and its stream.
func (r *resources) get(key types.NamespacedName) (*mirror.Object, resourceStream) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, namespace := range []string{key.Namespace, ""} {
		if stream, ok := r.streams[namespace]; ok {
			return stream.Get(key.Namespace, key.Name), stream
		}
	}
	return nil, resourceStream{}
}

func (r *resources) enqueueAll() {
	r.each(func(resource *mirror.Object) { r.enqueue(keyOf(resource), queue.Backlog) })
}

func (r *resources) each(visit func(*mirror.Object)) {
	r.mu.Lock()
	streams := maps.Clone(r.streams)
	r.mu.Unlock()
	for _, stream := range streams {
		for _, resource := range stream.List("") {
			visit(resource)
		}
	}
}

func keyOf(obj *mirror.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.Namespace, Name: obj.Name}
}
