package controller

import (
	"github.com/tidwall/gjson"
	"k8s.io/utils/lru"

	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

// mostResting is how many resources at rest keep their parsed revision. That is about half of a resource's memory,
// and takes a millisecond or two and no request to make again from the record that the mirror keeps.
const mostResting = 1000

// parsed is the part of a cache that follows from the deployed record and the mirrored children alone.
type parsed struct {
	// deployed is the revision that serves, and manifest its text as status may show it.
	deployed *record.Revision
	manifest statusManifest
	children map[manifest.ID]*childCache
}

// resting holds the parsed part of the caches that came to rest last, between their passes.
type resting struct{ recent *lru.Cache }

// rested is what resting holds of one cache. Shown is the manifest of its written status.
type rested struct {
	parsed
	shown string
}

func newResting(most int) resting { return resting{lru.New(most)} }

// put takes the parsed part from a cache, unless that holds anything that could not be made again.
func (r resting) put(c *cache, resource *mirror.Object) {
	if c.deployed == nil || c.running != nil || c.spare != nil || c.sawSecrets || c.manifest.tooLarge || resource == nil || resource.DeletionTimestamp != nil {
		return
	}
	for _, cached := range c.children {
		if !cached.isPlain() {
			return
		}
	}
	shown := c.written.DeployedRelease
	if shown == nil || c.written.version != resource.ResourceVersion || c.restedAt != resource.ResourceVersion && shown.Manifest != manifestIn(resource) {
		return
	}
	r.recent.Add(c, rested{c.parsed, shown.Manifest})
	c.parsed, c.isResting, c.restedAt, c.written.DeployedRelease = parsed{}, true, resource.ResourceVersion, new(*shown)
	c.written.DeployedRelease.Manifest = ""
}

// take gives a cache its parsed part back, if that is still held. Otherwise the pass loads the revision, as after a start.
func (r resting) take(c *cache, resource *mirror.Object) {
	if !c.isResting {
		return
	}
	c.isResting = false
	entry, _ := r.recent.Get(c)
	if held, isHeld := entry.(rested); isHeld {
		c.parsed, c.written.DeployedRelease.Manifest = held.parsed, held.shown
		r.recent.Remove(c)
		return
	}
	// If someone has changed the status meanwhile, readStatus replaces all of it.
	c.written.DeployedRelease.Manifest = manifestIn(resource)
}

func manifestIn(resource *mirror.Object) string {
	return gjson.GetBytes(resource.JSON, "status.deployedRelease.manifest").Str
}

// isPlain reports whether all that is known of a child is its verdict, and that finds no drift.
func (c *childCache) isPlain() bool {
	hasHistory := len(c.accepted) > 0 || c.repairs.Count > 0 || c.retry.Problem != nil || c.unread.Problem != nil
	return !hasHistory && len(c.finding.Drift) == 0 && !c.hasRead && !c.hasTTL && c.pods == podCache{}
}
