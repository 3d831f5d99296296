package controller

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/plan"
)

// cache is what this process keeps of one resource between passes. Only the worker that holds the resource
// touches it. Losing it costs requests and hastens retries, but changes no outcome: what does is in the cluster.
type cache struct {
	uid types.UID
	// fingerprint is the subject's, as of the last pass.
	fingerprint string

	origin       originCache
	values       desired.Memo
	dependencies dependencyCache
	// hasDependents is whether another release depends on the resource.
	hasDependents bool
	lookups       lookup.Memo
	apiList       apiListMemo
	// polled is when what cannot be watched was last read.
	polled time.Time
	pace   pace

	// parsed is empty while isResting.
	parsed
	isResting bool
	// restedAt is the resource's version when the cache last came to rest. That version is known to hold the written manifest.
	restedAt string
	// sawSecrets is that of the deployed revision.
	sawSecrets bool
	// primary is the deployed revision's primary workload, and image that one's.
	primary manifest.Ref
	image   string
	chart   status.Chart
	// spare stands in for its record in an uninstall.
	spare    *record.Body
	outputs  outputCache
	canary   canaryCache
	hookPods hookPods
	// hookEvent is why a hook's Job makes no pod.
	hookEvent eventCache
	// inventoryChecked is the record for which the inventory's other entries were last looked for.
	inventoryChecked types.UID
	// lastHealthy is ahead of status.lastHealthyRevision until that is written.
	lastHealthy int

	running *runningStep
	retries map[plan.Step]retry
	// staleTries counts the steps in a row that found the cluster ahead of the mirrors.
	staleTries int
	// churn counts the deploys that only the cluster called for, and retriedEarly is whether the next is such a one.
	churn        plan.Streak
	retriedEarly bool
	// unobserved is the passes in a row that could not observe.
	unobserved  plan.Retry
	uninstalled bool

	written writtenStatus
	rival   rivalCache
}

// retry is a step that failed, and what it failed with. A change in any of that ends the wait.
type retry struct {
	plan.Retry
	fingerprint string
	reads       []lookup.Read
	asked       chart.Capabilities
	apis        *discovery.Snapshot
}

// isOvertakenBy reports whether an API that the step lacked, or asked about, may have come or gone.
func (r retry) isOvertakenBy(apis *discovery.Snapshot) bool {
	return r.Problem != nil && r.apis != apis && (r.Problem.Reason == status.APIMissing || r.asked.Listed != "" || r.asked.AnswersDiffer(apis))
}

func (c *cache) keepRetriesOf(wanted []plan.Step) {
	maps.DeleteFunc(c.retries, func(step plan.Step, _ retry) bool { return !slices.Contains(wanted, step) })
}

// secrets returns what the revision that serves, and the present values, hold of Secret data. That is all in the cluster, and so the same after a restart.
func (c *cache) secrets() *redact.Secrets {
	secrets := &redact.Secrets{}
	c.values.Values.Sources.AddSecretsTo(secrets)
	if c.deployed != nil {
		c.deployed.AddSecretsTo(secrets)
	}
	return secrets
}

// setDeployed replaces the revision that serves, which may be nil. Of a child that the new one has too, it keeps the pod watches and a verdict that still holds.
func (c *cache) setDeployed(loaded *release.Loaded, showManifest bool) {
	old, wasRendered := c.children, manifest.Set{}
	if c.deployed != nil && loaded != nil {
		wasRendered = manifest.SetOf(c.deployed.Objects)
	}
	c.deployed, c.manifest, c.spare, c.children = nil, statusManifest{}, nil, nil
	if loaded != nil {
		c.primary, c.image, c.chart, c.sawSecrets = loaded.Primary, loaded.Image, loaded.Chart, loaded.SawSecrets
		c.deployed, c.spare, c.children = loaded.Revision, loaded.ForUninstall, make(map[manifest.ID]*childCache, len(loaded.Objects))
		for _, obj := range loaded.Objects {
			cached := &childCache{}
			if before := old[obj.ID()]; before != nil {
				cached.pods, before.pods = before.pods, podCache{}
				if before.verdictHoldsFor(wasRendered[obj.ID()], obj) {
					cached.verdict = before.verdict
				}
			}
			c.children[obj.ID()] = cached
		}
		if c.manifest.tooLarge = showManifest && len(loaded.Manifest) > maxResourceBytes; showManifest && !c.manifest.tooLarge {
			c.manifest.set(c.secrets().Manifest(loaded.Manifest))
		}
	}
	for _, cached := range old {
		cached.pods.stop()
	}
}

// cacheOf returns the cache of the resource that last had this key, or nil.
func (r *Reconciler) cacheOf(key types.NamespacedName) *cache {
	entry, _ := r.caches.Load(key)
	c, _ := entry.(*cache)
	return c
}

// forget stops all work on a resource that was deleted or has left this operator's shard.
func (r *Reconciler) forget(key types.NamespacedName) {
	entry, found := r.caches.LoadAndDelete(key)
	if !found {
		return
	}
	c := entry.(*cache)
	if c.running != nil {
		c.running.cancel()
	}
	r.resting.recent.Remove(c)
	c.setDeployed(nil, false)
	c.canary.pods.stop()
	r.triggers.subscriptions.set(key, nil)
	r.metrics.Gone(key, c.written.phase)
}
