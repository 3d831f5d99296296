package controller

import (
	"cmp"
	"context"

	"github.com/go-logr/logr"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/queue"
)

// checkAll queues the resources of a stream that has just opened. One that was edited while no operator ran goes
// first. One that only needs a check waits until its record has been read together with the others'.
func (r *Reconciler) checkAll(ctx context.Context, stream *mirror.Stream, namespace string) {
	unedited := map[types.UID]types.NamespacedName{}
	for resource := range stream.All("") {
		if wasEdited(resource) {
			r.triggers.enqueue(keyOf(resource), queue.Change)
		} else {
			unedited[resource.UID] = keyOf(resource)
		}
	}
	if len(unedited) == 0 {
		return
	}
	if r.APIs.Snapshot().IsClusterScoped(r.watch.GVK) {
		namespace = cmp.Or(namespace, r.HomeNamespace())
	}
	var preload record.Preload
	// If the records cannot be watched, each resource's pass says so.
	if records, _ := r.observer.releases.Records.Stream(record.Secrets, namespace); records != nil {
		preload = record.NewPreload(records, namespace, sets.KeySet(unedited))
	}
	check := func(uid types.UID) { r.triggers.enqueue(unedited[uid], queue.Backlog) }
	for uid := range unedited {
		if !preload.Owners.Has(uid) {
			check(uid)
		}
	}
	if err := preload.Run(ctx, r.Source, check); err != nil && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).V(1).Info("Cannot list the releases' records, so each is read by its name", "cause", err.Error())
	}
}

func wasEdited(resource *mirror.Object) bool {
	observed := gjson.GetBytes(resource.JSON, "status.observedGeneration").Int()
	return resource.DeletionTimestamp != nil || observed > 0 && observed != resource.Generation
}
