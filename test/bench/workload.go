package main

import (
	"context"
	"fmt"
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

// reportsVersion is how both operators say that they are done: the manifest in status is the new one.
func reportsVersion(version string) func(*unstructured.Unstructured) bool {
	return func(obj *unstructured.Unstructured) bool {
		manifest, _, _ := unstructured.NestedString(obj.Object, "status", "deployedRelease", "manifest")
		return strings.Contains(manifest, "image: app:"+version+"\n")
	}
}

func (a *arena) createAll(ctx context.Context, resource schema.GroupVersionResource, kind string, count int, spec map[string]any) error {
	return inParallel(count, func(i int) error {
		obj := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
		obj.SetGroupVersionKind(resource.GroupVersion().WithKind(kind))
		obj.SetName(nameOf(i))
		_, err := a.dynamic.Resource(resource).Namespace(namespace).Create(ctx, obj, metav1.CreateOptions{})
		return err
	})
}

func (a *arena) install(ctx context.Context, count int, lookup bool) (time.Duration, error) {
	log.Print("  Installing")
	return a.timeUntil(ctx, benches, count, reportsVersion("v1"), func() error {
		return a.createAll(ctx, benches, "Bench", count, map[string]any{"version": "v1", "lookup": lookup})
	})
}

func (a *arena) upgrade(ctx context.Context, count int) (time.Duration, error) {
	log.Print("  Upgrading")
	return a.timeUntil(ctx, benches, count, reportsVersion("v2"), func() error {
		return inParallel(count, func(i int) error { return a.setVersion(ctx, benches, "spec", i, "v2") })
	})
}

// upgradeOne times an edit of one resource.
func (a *arena) upgradeOne(ctx context.Context, i int, version string) (time.Duration, error) {
	return a.timeUntil(ctx, benches, 1, func(obj *unstructured.Unstructured) bool {
		return obj.GetName() == nameOf(i) && reportsVersion(version)(obj)
	}, func() error { return a.setVersion(ctx, benches, "spec", i, version) })
}

func (a *arena) setVersion(ctx context.Context, resource schema.GroupVersionResource, field string, i int, version string) error {
	patch := fmt.Sprintf(`{%q:{"version":%q}}`, field, version)
	_, err := a.dynamic.Resource(resource).Namespace(namespace).Patch(ctx, nameOf(i), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// drift edits one ConfigMap, and times from the start of that request until the edit is seen undone.
func (a *arena) drift(ctx context.Context, i int) (time.Duration, error) {
	return a.timeUntil(ctx, configMaps, 1, func(obj *unstructured.Unstructured) bool {
		version, _, _ := unstructured.NestedString(obj.Object, "data", "version")
		return obj.GetName() == nameOf(i) && version == "v2"
	}, func() error { return a.setVersion(ctx, configMaps, "data", i, "drifted") })
}
