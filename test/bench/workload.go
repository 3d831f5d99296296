package main

import (
	"context"
	"encoding/json"
	"log"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

// timeUntil runs start, and returns how long it was until count objects had been seen to be done.
func (a *arena) timeUntil(ctx context.Context, resource schema.GroupVersionResource, count int, done func(*unstructured.Unstructured) bool, start func() error) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	api := a.dynamic.Resource(resource).Namespace(namespace)
	now, err := api.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	began, finished := time.Now(), map[string]bool{}
	var took time.Duration
	group, ctx := errgroup.WithContext(ctx)
	group.Go(start)
	group.Go(func() error {
		_, err := watchtools.Until(ctx, now.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: api.Watch}, func(event watch.Event) (bool, error) {
			if obj, ok := event.Object.(*unstructured.Unstructured); ok && !finished[obj.GetName()] && done(obj) {
				if finished[obj.GetName()] = true; count >= 4 && len(finished)%(count/4) == 0 {
					log.Printf("    %d of %d after %.1f s", len(finished), count, time.Since(began).Seconds())
				}
			}
			return len(finished) == count, nil
		})
		took = time.Since(began)
		return err
	})
	err = group.Wait()
	return took, err
}

// workload is the resources that an operator is given. An upgrade takes them from one version to the next.
type workload struct {
	resource    schema.GroupVersionResource
	kind        string
	annotations map[string]string
	spec        func(version string) map[string]any
	// hasShipped reports whether a resource's status says that it has the version.
	hasShipped func(obj *unstructured.Unstructured, version string) bool
}

// benchWorkload is done when the manifest in status is the new one, which both operators show.
func benchWorkload(lookup bool) workload {
	return workload{
		resource: benches, kind: "Bench",
		spec: func(version string) map[string]any { return map[string]any{"version": version, "lookup": lookup} },
		hasShipped: func(obj *unstructured.Unstructured, version string) bool {
			return strings.Contains(textAt(obj, "status", "deployedRelease", "manifest"), "image: app:"+version+"\n")
		},
	}
}

func textAt(obj *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(obj.Object, path...)
	return text
}

// isObserved reports whether a resource's status is about its present spec.
func isObserved(obj *unstructured.Unstructured) bool {
	observed, _, _ := unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
	return observed == obj.GetGeneration()
}

func (t *trial) createAll(ctx context.Context) error {
	return inParallel(t.releases, func(i int) error {
		obj := &unstructured.Unstructured{Object: map[string]any{"spec": t.spec("v1")}}
		obj.SetGroupVersionKind(t.resource.GroupVersion().WithKind(t.kind))
		obj.SetName(nameOf(i))
		obj.SetAnnotations(t.annotations)
		_, err := t.dynamic.Resource(t.resource).Namespace(namespace).Create(ctx, obj, metav1.CreateOptions{})
		return err
	})
}

func (t *trial) editAll(ctx context.Context, version string) error {
	return inParallel(t.releases, func(i int) error { return t.patch(ctx, t.resource, nameOf(i), "spec", t.spec(version)) })
}

// ship runs start, and returns how long it was until every resource had the version.
func (t *trial) ship(ctx context.Context, version string, start func() error) (time.Duration, error) {
	return t.timeUntil(ctx, t.resource, t.releases, func(obj *unstructured.Unstructured) bool { return t.hasShipped(obj, version) }, start)
}

func (t *trial) install(ctx context.Context) (time.Duration, error) {
	log.Print("  Installing")
	return t.ship(ctx, "v1", func() error { return t.createAll(ctx) })
}

func (t *trial) upgrade(ctx context.Context, version string) (time.Duration, error) {
	log.Print("  Upgrading")
	return t.ship(ctx, version, func() error { return t.editAll(ctx, version) })
}

// upgradeOne times an edit of one resource.
func (t *trial) upgradeOne(ctx context.Context, i int, version string) (time.Duration, error) {
	return t.timeUntil(ctx, t.resource, 1, func(obj *unstructured.Unstructured) bool {
		return obj.GetName() == nameOf(i) && t.hasShipped(obj, version)
	}, func() error { return t.patch(ctx, t.resource, nameOf(i), "spec", t.spec(version)) })
}

// patch merges a value into one top-level field of an object.
func (a *arena) patch(ctx context.Context, resource schema.GroupVersionResource, name, field string, value any) error {
	patch, err := json.Marshal(map[string]any{field: value})
	if err == nil {
		_, err = a.dynamic.Resource(resource).Namespace(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

// drift edits one ConfigMap, and times from the start of that request until the edit is seen undone.
func (a *arena) drift(ctx context.Context, i int) (time.Duration, error) {
	return a.timeUntil(ctx, configMaps, 1, func(obj *unstructured.Unstructured) bool {
		return obj.GetName() == nameOf(i) && textAt(obj, "data", "version") == "v2"
	}, func() error {
		return a.patch(ctx, configMaps, nameOf(i), "data", map[string]string{"version": "drifted"})
	})
}
