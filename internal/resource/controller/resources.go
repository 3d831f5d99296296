package controller

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// waitingPoll is how often to look for a CRD or a right that the controller cannot start without.
const waitingPoll = 2 * time.Second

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

// watchResources waits for the kind to be served, and mirrors it in each watched namespace.
func (r *Reconciler) watchResources(ctx context.Context) {
	var served discovery.Resource
	found := r.persist(ctx, "Waiting for the CRD to be installed", func() (err error) {
		if served, err = r.APIs.Snapshot().Resource(r.watch.GVK); err != nil && r.APIs.Refresh(waitingPoll/2) == nil {
			served, err = r.APIs.Snapshot().Resource(r.watch.GVK)
		}
		return err
	})
	if !found {
		return
	}
	namespaces := r.Namespaces
	if len(namespaces) == 0 || !served.Namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		go r.persist(ctx, "Waiting until the resources can be watched", func() error { return r.openResources(ctx, served, namespace) })
	}
}

// persist tries until it succeeds or ctx ends, and says once why it is waiting.
func (r *Reconciler) persist(ctx context.Context, message string, try func() error) bool {
	said := false
	return wait.PollUntilContextCancel(ctx, waitingPoll, true, func(context.Context) (bool, error) {
		err := try()
		if err != nil && !said {
			r.log.Info(message, "kind", r.watch.GVK.String(), "cause", err.Error())
			said = true
		}
		return err == nil, nil
	}) == nil
}

func (r *Reconciler) openResources(ctx context.Context, served discovery.Resource, namespace string) error {
	query := mirror.Query{Resource: served.GroupVersionResource, Namespace: namespace, Selector: r.watch.Selector}
	stream, err := r.Source.Open(ctx, query, r.resourceChanged)
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.resources[namespace] = resourceStream{stream, r.Source, served.GroupVersionResource}
	r.mu.Unlock()
	r.log.Info("Watching resources", "kind", r.watch.GVK.String(), "namespace", namespace, "chart", r.watch.Chart.Name())
	for _, resource := range stream.List("") {
		r.enqueue(keyOf(resource), priorityOnStart(resource))
	}
	return nil
}

// priorityOnStart puts a resource that was edited while no operator ran ahead of those that only need a check.
func priorityOnStart(resource *mirror.Object) int {
	if stored := parseStatus(statusJSON(resource)); resource.DeletionTimestamp != nil || stored.ObservedGeneration != 0 && stored.ObservedGeneration != resource.Generation {
		return priorityChange
	}
	return priorityBacklog
}

// resource returns a mirrored resource, or nil, and its stream.
func (r *Reconciler) resource(key types.NamespacedName) (*mirror.Object, resourceStream) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, namespace := range []string{key.Namespace, ""} {
		if stream, ok := r.resources[namespace]; ok {
			return stream.Get(key.Namespace, key.Name), stream
		}
	}
	return nil, resourceStream{}
}

func (r *Reconciler) enqueueAll() {
	r.mu.Lock()
	streams := maps.Clone(r.resources)
	r.mu.Unlock()
	for _, stream := range streams {
		for _, resource := range stream.List("") {
			r.enqueue(keyOf(resource), priorityBacklog)
		}
	}
}

func keyOf(obj *mirror.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.Namespace, Name: obj.Name}
}
