// Package controller reconciles the resources of one watch with their Helm releases.
//
// A pass observes, plans, acts and reports. It observes from mirrors, so a pass
// with nothing to do makes no request and renders nothing. The plan is a pure
// function from the observation to one step; after each step the pass observes
// again, and when no step is left it writes the status, if that has changed.
// Nothing runs on a timer but retries, deadlines and what cannot be watched.
package controller

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/resource/metrics"
)

// Cluster is the clients that all controllers share.
type Cluster struct {
	Source mirror.Source
	Core   corev1client.CoreV1Interface
	APIs   *discovery.Cache
	CRDs   *crd.Installer
	Events record.EventRecorder
}

// Options is what flags and the environment decide.
type Options struct {
	// Namespaces is empty for all of them.
	Namespaces []string
	// OwnNamespace is empty when the operator runs outside the cluster.
	OwnNamespace string
	// Period and Workers apply unless the watch has its own.
	Period                 time.Duration
	Workers                int
	SuppressOverrideValues bool
}

// HomeNamespace is where a resource without a namespace keeps its release.
func (o Options) HomeNamespace() string { return cmp.Or(o.OwnNamespace, metav1.NamespaceDefault) }

// Reconciler serves one watch.
type Reconciler struct {
	Cluster
	Options
	watch   *watches.Watch
	log     logr.Logger
	metrics metrics.Kind

	// These are set when the controller starts, which is once it leads.
	// lifetime ends with it; streams and actions outlast a pass.
	lifetime context.Context
	queue    priorityqueue.PriorityQueue[reconcile.Request]
	children child.Client
	releases *release.Client
	lookups  lookup.Tracker

	interests interests
	// autoscalerChanges counts the autoscalers that came, went or changed their target.
	autoscalerChanges atomic.Int64
	podsForbidden     sync.Once
	// crdFiles holds the result of parsing each file of the chart's crds/.
	crdFiles sync.Map
	// vanished holds the last state of each resource that awaits sweepVanished.
	vanished sync.Map

	mu        sync.Mutex
	resources map[string]resourceStream
	memories  map[types.NamespacedName]*memory
}

// Add registers a controller for the watch. Its kind need not be served yet.
func Add(mgr manager.Manager, cluster Cluster, options Options, watch *watches.Watch) error {
	name := strings.ToLower(watch.GVK.Kind) + "-controller"
	r := &Reconciler{
		Cluster: cluster, Options: options, watch: watch,
		log: mgr.GetLogger().WithValues("controller", name), metrics: metrics.For(watch.GVK),
		resources: map[string]resourceStream{}, memories: map[types.NamespacedName]*memory{},
	}
	c, err := controller.New(name, mgr, controller.Options{
		Reconciler:              r,
		MaxConcurrentReconciles: cmp.Or(watch.Workers, options.Workers),
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](250*time.Millisecond, maxBackoff),
		UsePriorityQueue:        new(true),
		SkipNameValidation:      new(true), // Two groups may have a kind of the same name.
	})
	if err != nil {
		return err
	}
	return c.Watch(source.Func(r.start))
}

func (r *Reconciler) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	var ok bool
	if r.queue, ok = queue.(priorityqueue.PriorityQueue[reconcile.Request]); !ok {
		return fmt.Errorf("the controller's queue is a %T, which has no priorities", queue)
	}
	r.lifetime = logr.NewContext(ctx, r.log)
	newSet := func(query mirror.Query, onChange func(schema.GroupResource, *mirror.Object, *mirror.Object)) *mirror.Set {
		return r.Source.NewSet(r.lifetime, query, len(r.Namespaces) == 0, onChange)
	}
	autoscalers := newSet(mirror.Query{}, r.autoscalerChanged)
	r.children = child.Client{Source: r.Source, APIs: r.APIs, AutoscalersIn: func(namespace string) ([]*mirror.Object, error) {
		return autoscalers.List(child.Autoscalers, namespace)
	}}
	if r.watch.WatchChildren {
		ofChart := labels.Set{annotation.ChartLabel: r.watch.Chart.Name()}.AsSelector()
		r.children.Children = newSet(mirror.Query{Selector: ofChart}, r.childChanged)
	}
	r.releases = &release.Client{
		Watch: r.watch, Children: r.children, Core: r.Core,
		Records: newSet(release.RecordsQuery(), r.recordChanged),
	}
	r.lookups = lookup.Tracker{Client: r.Source.Dynamic, Versions: newSet(mirror.Query{Detail: mirror.Version}, r.lookupChanged)}
	r.APIs.OnChange(r.enqueueAll)
	go r.watchResources(r.lifetime)
	return nil
}
