package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
)

// memory is what this process keeps of one resource between passes. Only the
// worker that holds the resource touches it. Losing it costs time, never
// correctness: what has to survive a restart is in the release's notes and in status.
type memory struct {
	uid types.UID

	// inputs, without its values, holds for this generation and these APIs.
	inputs           release.Inputs
	inputsGeneration int64
	inputsAPIs       *discovery.Snapshot
	lookups          lookup.Memo
	// churn counts the upgrades that only a lookup called for.
	churn contest
	// polled is when what cannot be watched was last read.
	polled time.Time

	deployed *release.Revision
	children map[manifest.ID]*childState
	hookPods podProbe
	// inventoryChecked is the record for which entries that it does not list were last looked at.
	inventoryChecked types.UID
	lastHealthy      int
	// configMissed is when pods were last known to wait for their configuration.
	configMissed time.Time

	running    *action
	setbacks   map[step]*setback
	staleTries int
	cleanedUp  bool

	// status is what was last written or found, and stored is a digest of what the
	// API server kept of it. The two differ if the CRD prunes some fields.
	status        status.Status
	stored        string
	statusVersion string
	phase         status.Phase
}

// memoryOf returns the memory of a resource, which starts afresh for a new one of the same name.
func (r *Reconciler) memoryOf(resource *mirror.Object) *memory {
	key := keyOf(resource)
	r.mu.Lock()
	m := r.memories[key]
	r.mu.Unlock()
	if m != nil && m.uid == resource.UID {
		return m
	}
	r.forget(key)
	m = &memory{uid: resource.UID, lookups: lookup.Memo{}, setbacks: map[step]*setback{}, polled: time.Now()}
	r.metrics.Seen(resource)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.memories[key] = m
	return m
}

// forget stops all work on a resource that was deleted or has left this operator's shard.
func (r *Reconciler) forget(key types.NamespacedName) {
	r.mu.Lock()
	m := r.memories[key]
	delete(r.memories, key)
	r.mu.Unlock()
	if m == nil {
		return
	}
	if m.running != nil {
		m.running.cancel()
	}
	m.setDeployed(nil)
	m.hookPods.stop()
	r.interests.set(key, nil)
	r.metrics.Gone(key, m.phase)
}

// setDeployed keeps only the pod watches of children that the new revision has too.
func (m *memory) setDeployed(revision *release.Revision) {
	old := m.children
	m.deployed, m.children = revision, map[manifest.ID]*childState{}
	if revision != nil {
		for _, obj := range revision.Objects {
			state := &childState{}
			if before := old[obj.ID()]; before != nil {
				state.pods, before.pods = before.pods, podProbe{}
			}
			m.children[obj.ID()] = state
		}
	}
	for _, state := range old {
		state.pods.stop()
	}
}
