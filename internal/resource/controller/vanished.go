package controller

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/resource/desired"
)

// mayHaveSkippedFinalizer reports whether a resource that has left the mirror may need a sweep.
// The API server ignores a finalizer that is added while it handles the delete, so this
// can befall a resource in its first install. One that has been deployed is never swept on a guess.
func mayHaveSkippedFinalizer(last *mirror.Object) bool {
	if last.Outdated || !hasFinalizer(last) || last.DeletionTimestamp != nil || len(inventoryOf(last)) == 0 {
		return false
	}
	controls, err := annotation.Parse(last.Annotations, annotation.Controls{})
	return err == nil && !controls.Orphan && parseStatus(statusJSON(last)).DeployedRelease == nil
}

// vanished holds the last state of each resource that awaits sweepVanished.
type vanished struct{ sync.Map }

func (v *vanished) note(old, next *mirror.Object) {
	if next != nil {
		v.Delete(keyOf(next))
	} else if mayHaveSkippedFinalizer(old) {
		v.Store(keyOf(old), old)
	}
}

// sweepVanished deletes the inventory of a resource that went without its finalizer.
func (r *Reconciler) sweepVanished(ctx context.Context, key types.NamespacedName, stream resourceStream) error {
	entry, _ := r.triggers.vanished.Load(key)
	last, found := entry.(*mirror.Object)
	if !found {
		return nil
	}
	// It may only have moved to another shard.
	_, err := r.Source.Metadata.Resource(stream.served).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		resolved, _ := r.resolver.Resolve(last, &desired.Memo{}) // Its controls could be read when it vanished.
		err = r.actor.releases.Uninstall(ctx, release.Request{Desired: resolved}, release.Deletion{Inventory: inventoryOf(last)}).Err
	}
	if err == nil {
		r.triggers.vanished.CompareAndDelete(key, last)
	}
	return err
}
