package child

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// A burst is looks at one kind by so many releases, each look within burstGap of the one before.
const (
	burstReleases = 10
	burstGap      = 10 * time.Second
)

// Names knows which names are taken by objects that are not the chart's.
//
// An install looks for each of its objects before it makes any, which is a third of its requests. In a burst of installs one watch of
// each kind's names is cheaper. It costs memory for every object of that kind, and so it is closed when the burst ends.
type Names struct {
	lifetime    context.Context
	source      mirror.Source
	clock       clock.WithDelayedExecution
	chart       string
	clusterWide bool

	mu     sync.Mutex
	bursts map[burstKey]*burst
}

type burstKey struct {
	resource  schema.GroupVersionResource
	namespace string
}

type burst struct {
	// releases has those that have looked, until there are enough.
	releases sets.Set[types.NamespacedName]
	end      clock.Timer
	// lifetime is that of the stream, which is nil until it has opened.
	lifetime context.Context
	stream   *mirror.Stream
}

// NewNames returns the names for a chart. ClusterWide is whether the operator serves every namespace.
func NewNames(lifetime context.Context, source mirror.Source, clock clock.WithDelayedExecution, chart string, clusterWide bool) *Names {
	return &Names{lifetime: lifetime, source: source, clock: clock, chart: chart, clusterWide: clusterWide, bursts: map[burstKey]*burst{}}
}

// look counts a look at a kind, and returns the stream of its names if there is one to be believed.
func (n *Names) look(release types.NamespacedName, resource schema.GroupVersionResource, namespace string) *mirror.Stream {
	key := burstKey{resource, namespace}
	if n.clusterWide {
		key.namespace = ""
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	b := n.bursts[key]
	if b == nil || b.lifetime.Err() != nil {
		b = n.begin(key)
	} else {
		b.end.Reset(burstGap)
	}
	if len(b.releases) < burstReleases && len(b.releases.Insert(release)) == burstReleases {
		go n.open(key, b)
	}
	if b.stream == nil || b.stream.Err() != nil {
		return nil
	}
	return b.stream
}

func (n *Names) begin(key burstKey) *burst {
	lifetime, cancel := context.WithCancel(n.lifetime)
	b := &burst{releases: sets.Set[types.NamespacedName]{}, lifetime: lifetime, end: n.clock.AfterFunc(burstGap, cancel)}
	context.AfterFunc(lifetime, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.bursts[key] == b {
			delete(n.bursts, key)
		}
	})
	n.bursts[key] = b
	return b
}

// open runs beside the installs, which go on making their own requests until it is done, or if it fails.
func (n *Names) open(key burstKey, b *burst) {
	others := annotation.ChartLabel + "!=" + n.chart
	if key.resource.GroupResource() == (schema.GroupResource{Resource: "secrets"}) {
		others += ",owner!=helm" // Helm's records are many, and no chart has an object with the name of one.
	}
	selector, err := labels.Parse(others)
	if err != nil {
		return
	}
	query := mirror.Query{Resource: key.resource, Namespace: key.namespace, Selector: selector, Detail: mirror.Version, Packed: true}
	stream, _ := n.source.Open(b.lifetime, query, func(_, _ *mirror.Object) {})
	n.mu.Lock()
	defer n.mu.Unlock()
	b.stream = stream
}

// isKnownAbsent reports whether the mirrors show that an object does not exist. An account always asks for itself, which also tries its rights.
func (c Client) isKnownAbsent(ref manifest.Ref) bool {
	resource, err := c.APIs.Snapshot().AnyVersion(ref.GVK())
	if err != nil || c.Names == nil || c.confinedTo != nil {
		return false
	}
	others := c.Names.look(c.release, resource.GroupVersionResource, ref.Namespace)
	if others == nil || others.Get(ref.Namespace, ref.Name) != nil {
		return false
	}
	own, isWatched := c.Mirrored(ref)
	return isWatched && own == nil
}
