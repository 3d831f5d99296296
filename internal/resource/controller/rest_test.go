package controller

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/drift"
	"example.com/webapp-operator/internal/release/record"
)

func cacheAtRest() (*cache, *mirror.Object) {
	resource := &mirror.Object{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}, JSON: []byte(`{"status":{"deployedRelease":{"name":"app","manifest":"kind: A\n"}}}`)}
	c := &cache{parsed: parsed{deployed: &record.Revision{}, children: map[manifest.ID]*childCache{{}: {}}}}
	c.readStatus(resource, time.Time{})
	return c, resource
}

func TestOnlyWhatCanBeMadeAgainIsLetGo(t *testing.T) {
	for name, edit := range map[string]func(*cache, *childCache){
		"nothing":                       func(*cache, *childCache) {},
		"a step under way":              func(c *cache, _ *childCache) { c.running = &runningStep{} },
		"delete hooks":                  func(c *cache, _ *childCache) { c.spare = &record.Body{} },
		"masks from a Secret as it was": func(c *cache, _ *childCache) { c.sawSecrets = true },
		"a manifest that is too large":  func(c *cache, _ *childCache) { c.manifest.tooLarge = true },
		"a manifest that the CRD drops": func(c *cache, _ *childCache) { c.written.DeployedRelease.Manifest = "other" },
		"accepted drift":                func(_ *cache, child *childCache) { child.accepted = drift.Accepted{{}: true} },
		"a streak of repairs":           func(_ *cache, child *childCache) { child.repairs.Count = 1 },
		"a child that is not mirrored":  func(_ *cache, child *childCache) { child.hasRead = true },
		"pods that are looked at":       func(_ *cache, child *childCache) { child.pods.owner = "uid" },
	} {
		c, resource := cacheAtRest()
		edit(c, c.children[manifest.ID{}])
		if newResting(1).put(c, resource); c.isResting != (name == "nothing") || c.isResting != (c.deployed == nil) {
			t.Errorf("with %s, whether the cache rests is %t, and its revision is %v", name, c.isResting, c.deployed)
		}
	}
}

func TestTheCacheThatHasRestedLongestLosesItsRevision(t *testing.T) {
	r := newResting(1)
	first, resource := cacheAtRest()
	second, _ := cacheAtRest()
	r.put(first, resource)
	r.put(second, resource)
	for c, wantKept := range map[*cache]bool{first: false, second: true} {
		if r.take(c, resource); (c.deployed != nil) != wantKept || c.written.DeployedRelease.Manifest != "kind: A\n" {
			t.Errorf("the revision is %v, want one: %t; the status has the manifest %q", c.deployed, wantKept, c.written.DeployedRelease.Manifest)
		}
	}
}

func TestAStatusThatChangedDuringARestIsReadAnew(t *testing.T) {
	for name, room := range map[string]int{"held": 2, "let go": 1} {
		r := newResting(room)
		c, resource := cacheAtRest()
		other, _ := cacheAtRest()
		r.put(c, resource)
		r.put(other, resource)
		edited := &mirror.Object{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}, JSON: []byte(`{"status":{"deployedRelease":{"name":"forged","manifest":"kind: B"}}}`)}
		r.take(c, edited)
		if c.readStatus(edited, time.Time{}); *c.written.DeployedRelease != (status.Release{Name: "forged", Manifest: "kind: B"}) {
			t.Errorf("a cache that was %s takes the status for %+v", name, c.written.DeployedRelease)
		}
	}
}
