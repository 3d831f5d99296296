package child

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// A burst is so many looks at one kind, each within burstGap of the one before.
const (
	burstLooks = 16
	burstGap   = 10 * time.Second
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
	looks int
	end   clock.Timer
	// lifetime is that of the stream, which is nil until it has opened.
	lifetime context.Context
	stream   *mirror.Stream
}

// NewNames returns the names for a chart. ClusterWide is whether the operator serves every namespace.
func NewNames(lifetime context.Context, source mirror.Source, clock clock.WithDelayedExecution, chart string, clusterWide bool) *Names {
	return &Names{lifetime: lifetime, source: source, clock: clock, chart: chart, clusterWide: clusterWide, bursts: map[burstKey]*burst{}}
}

// look counts a look at a kind, and returns the stream of its names if there is one to be believed.
func (n *Names) look(resource schema.GroupVersionResource, namespace string) *mirror.Stream {
	key := burstKey{resource, namespace}
	if n.clusterWide {
		key.namespace = ""
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	b := n.bursts[key]
	if b == nil {
		b = n.begin(key)
	} else {
		b.end.Reset(burstGap)
	}
	if b.looks++; b.looks == burstLooks {
		go n.open(key, b)
	}
	if b.stream == nil || b.stream.Err() != nil {
		return nil
	}
	return b.stream
}

func (n *Names) begin(key burstKey) *burst {
	lifetime, cancel := context.WithCancel(n.lifetime)
	b := &burst{lifetime: lifetime}
	b.end = n.clock.AfterFunc(burstGap, func() {
		cancel()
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
	query := mirror.Query{Resource: key.resource, Namespace: key.namespace, Selector: selector, Detail: mirror.Version}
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
	others := c.Names.look(resource.GroupVersionResource, ref.Namespace)
	if others == nil || others.Get(ref.Namespace, ref.Name) != nil {
		return false
	}
	own, isWatched := c.Mirrored(ref)
	return isWatched && own == nil
}
