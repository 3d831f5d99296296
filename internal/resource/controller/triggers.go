package controller

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
)

// A person's edit goes ahead of changes in the cluster, and those ahead of the re-check after a start.
const (
	priorityEdit    = 100
	priorityChange  = 0
	priorityBacklog = -100
)

func (r *Reconciler) enqueue(key types.NamespacedName, priority int) {
	r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: key})
}

func (r *Reconciler) resourceChanged(old, next *mirror.Object) {
	r.noteVanishing(old, next)
	priority := priorityChange
	if old == nil || next == nil || old.Generation != next.Generation || !maps.Equal(old.Annotations, next.Annotations) {
		priority = priorityEdit
	}
	r.enqueue(keyOf(cmp.Or(next, old)), priority)
}

// childChanged looks at the old object too, since the change may be the loss of its marks.
func (r *Reconciler) childChanged(_ schema.GroupResource, old, next *mirror.Object) {
	served, _ := r.APIs.Snapshot().Resource(r.watch.GVK)
	for _, obj := range []*mirror.Object{old, next} {
		if obj == nil {
			continue
		}
		for _, owner := range manifest.OwnersOf(obj, r.watch.GVK.GroupKind(), served.Namespaced) {
			r.enqueue(owner, priorityChange)
		}
	}
}

func (r *Reconciler) autoscalerChanged(_ schema.GroupResource, old, next *mirror.Object) {
	var targets []manifest.Ref
	for _, autoscaler := range []*mirror.Object{old, next} {
		if autoscaler != nil {
			targets = append(targets, child.ScaleTarget(autoscaler.Namespace, autoscaler.JSON))
		}
	}
	if len(targets) == 2 && targets[0] == targets[1] {
		return
	}
	r.autoscalerChanges.Add(1)
	for _, target := range targets {
		r.announce(autoscalerTopic(target))
	}
}

func (r *Reconciler) recordChanged(_ schema.GroupResource, old, next *mirror.Object) {
	record := cmp.Or(next, old)
	r.announce(releaseTopic(types.NamespacedName{Namespace: record.Namespace, Name: record.Labels[release.NameLabel]}))
}

func (r *Reconciler) lookupChanged(resource schema.GroupResource, old, next *mirror.Object) {
	for _, topic := range lookup.TopicsOf(resource, cmp.Or(next, old)) {
		r.announce(topic)
	}
}

func (r *Reconciler) announce(topic lookup.Topic) {
	for _, key := range r.interests.in(topic) {
		r.enqueue(key, priorityChange)
	}
}

// No resource has a space in its name, so these topics meet no lookup's.

func releaseTopic(name types.NamespacedName) lookup.Topic {
	return lookup.Topic{GroupResource: schema.GroupResource{Resource: "Helm release"}, Namespace: name.Namespace, Name: name.Name}
}

func autoscalerTopic(target manifest.Ref) lookup.Topic {
	return lookup.Topic{GroupResource: schema.GroupResource{Resource: "autoscaler of"}, Namespace: target.Namespace, Name: target.Name}
}

// interests says which resources to wake for objects that do not name them.
type interests struct {
	mu      sync.Mutex
	byTopic map[lookup.Topic]sets.Set[types.NamespacedName]
	byKey   map[types.NamespacedName][]lookup.Topic
}

// set replaces the topics of a resource.
func (i *interests) set(key types.NamespacedName, topics []lookup.Topic) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if slices.Equal(i.byKey[key], topics) {
		return
	}
	if i.byKey == nil {
		i.byTopic, i.byKey = map[lookup.Topic]sets.Set[types.NamespacedName]{}, map[types.NamespacedName][]lookup.Topic{}
	}
	for _, topic := range i.byKey[key] {
		if i.byTopic[topic].Delete(key).Len() == 0 {
			delete(i.byTopic, topic)
		}
	}
	delete(i.byKey, key)
	for _, topic := range topics {
		if i.byTopic[topic] == nil {
			i.byTopic[topic] = sets.Set[types.NamespacedName]{}
		}
		i.byTopic[topic].Insert(key)
		i.byKey[key] = topics
	}
}

func (i *interests) in(topic lookup.Topic) []types.NamespacedName {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.byTopic[topic].UnsortedList()
}

// add gives a resource a topic beside those it has.
func (i *interests) add(key types.NamespacedName, topic lookup.Topic) {
	i.mu.Lock()
	topics := i.byKey[key]
	i.mu.Unlock()
	if !slices.Contains(topics, topic) {
		i.set(key, append(slices.Clone(topics), topic))
	}
}
