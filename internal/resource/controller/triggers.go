package controller

import (
	"cmp"
	"maps"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/queue"
)

// triggers turns what the mirrors see into passes over the resources that it concerns. Its handlers run on the mirrors' goroutines.
type triggers struct {
	queue         *queue.Queue
	apis          *discovery.Cache
	gvk           schema.GroupVersionKind
	subscriptions subscriptions
	vanished      vanished
	// surroundings counts the autoscalers and storage classes that came, went or changed.
	surroundings atomic.Int64
}

func (t *triggers) wake(key types.NamespacedName) { t.enqueue(key, queue.Change) }

func (t *triggers) enqueue(key types.NamespacedName, class queue.Class) {
	t.queue.AddAs(class, reconcile.Request{NamespacedName: key})
}

func (t *triggers) resourceChanged(old, next *mirror.Object) {
	t.vanished.note(old, next)
	class := queue.Change
	if isEdit(old, next) {
		class = queue.Edit
	}
	t.enqueue(keyOf(cmp.Or(next, old)), class)
}

// isEdit reports whether a resource came, went or was asked for something else between two states, of which either may be nil.
func isEdit(old, next *mirror.Object) bool {
	return old == nil || next == nil || old.UID != next.UID || old.Generation != next.Generation || !maps.Equal(old.Annotations, next.Annotations)
}

// childChanged looks at the old object too, since the change may be the loss of its marks.
func (t *triggers) childChanged(_ schema.GroupResource, old, next *mirror.Object) {
	served, _ := t.apis.Snapshot().Resource(t.gvk)
	for _, obj := range []*mirror.Object{old, next} {
		if obj == nil {
			continue
		}
		for _, owner := range manifest.OwnersOf(obj, t.gvk.GroupKind(), served.Namespaced) {
			t.enqueue(owner, queue.Change)
		}
	}
}

func (t *triggers) autoscalerChanged(_ schema.GroupResource, old, next *mirror.Object) {
	var targets []manifest.Ref
	for _, autoscaler := range []*mirror.Object{old, next} {
		if autoscaler != nil {
			targets = append(targets, child.ScaleTarget(autoscaler.Namespace, autoscaler.JSON))
		}
	}
	if len(targets) == 2 && targets[0] == targets[1] {
		return
	}
	t.surroundings.Add(1)
	for _, target := range targets {
		t.announce(autoscalerTopic(target))
	}
}

func (t *triggers) recordChanged(_ schema.GroupResource, old, next *mirror.Object) {
	secret := cmp.Or(next, old)
	t.announce(releaseTopic(types.NamespacedName{Namespace: secret.Namespace, Name: secret.Labels[record.NameLabel]}))
	for _, obj := range []*mirror.Object{old, next} {
		if obj != nil {
			t.wakeDependencies(obj)
		}
	}
}

// wakeDependencies wakes the resources of this watch that a release record depends on.
func (t *triggers) wakeDependencies(secret *mirror.Object) {
	for _, key := range record.DependenciesOf(secret) {
		if name, isOfKind := strings.CutPrefix(key, annotation.Target{Kind: t.gvk.Kind}.Key()); isOfKind {
			dependency := types.NamespacedName{Namespace: secret.Namespace, Name: name}
			if t.apis.Snapshot().IsClusterScoped(t.gvk) {
				dependency.Namespace = ""
			}
			t.wake(dependency)
		}
	}
}

func (t *triggers) lookupChanged(resource schema.GroupResource, old, next *mirror.Object) {
	for _, topic := range lookup.TopicsOf(resource, cmp.Or(next, old)) {
		t.announce(topic)
	}
}

func (t *triggers) announce(topic lookup.Topic) {
	for _, key := range t.subscriptions.in(topic) {
		t.enqueue(key, queue.Change)
	}
}

// No resource has a space in its name, so the next two topics meet no lookup's.

func releaseTopic(name types.NamespacedName) lookup.Topic {
	return lookup.Topic{GroupResource: schema.GroupResource{Resource: "Helm release"}, Namespace: name.Namespace, Name: name.Name}
}

func autoscalerTopic(target manifest.Ref) lookup.Topic {
	return lookup.Topic{GroupResource: schema.GroupResource{Resource: "autoscaler of"}, Namespace: target.Namespace, Name: target.Name}
}

func accountTopic(owner manifest.Owner) lookup.Topic {
	return lookup.Topic{GroupResource: child.ServiceAccounts.GroupResource(), Namespace: owner.Namespace, Name: owner.Account}
}
