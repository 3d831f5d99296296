// Package controller reconciles the resources of one watch with their Helm releases.
//
// A pass observes, decides, acts and reports: see reconcile.go. It observes from mirrors, so a pass
// with nothing to do makes no request and renders nothing. Package plan turns the observation into one
// step. After each step the pass observes again, and when none is left it writes the status, if that has
// changed. Nothing runs on a timer but retries, deadlines and what cannot be watched.
package controller

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	eventrecord "k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/sandbox"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/canary"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/metrics"
	"example.com/webapp-operator/internal/resource/queue"
	"example.com/webapp-operator/internal/resource/reference"
)

// Cluster is the clients that all controllers share.
type Cluster struct {
	Source  mirror.Source
	Core    corev1client.CoreV1Interface
	APIs    *discovery.Cache
	CRDs    *crd.Installer
	Schemas crd.Schemas
	Events  eventrecord.EventRecorder
	Clock   clock.WithDelayedExecution
	// Renderers is the processes that run templates.
	Renderers *sandbox.Pool
}

// Options is what flags and the environment decide.
type Options struct {
	// Namespaces is empty for all of them.
	Namespaces []string
	// OwnNamespace is empty when the operator runs outside the cluster.
	OwnNamespace string
	// Lease is the namespace and name of the election's, if there is one.
	Lease string
	// Period and Workers apply unless the watch has its own.
	Period                 time.Duration
	Workers                int
	SuppressOverrideValues bool
	// Prometheus is where the metrics of canaries are read.
	Prometheus canary.Prometheus
}

// HomeNamespace is where a resource without a namespace keeps its release.
func (o Options) HomeNamespace() string { return cmp.Or(o.OwnNamespace, metav1.NamespaceDefault) }

// Reconciler serves one watch.
type Reconciler struct {
	Cluster
	Options
	watch    *watches.Watch
	log      logr.Logger
	metrics  metrics.Kind
	resolver desired.Resolver
	// caches holds the *cache of each resource, by its key.
	caches   sync.Map
	resting  resting
	assigner atomic.Pointer[desired.Assigner]

	// The rest are set when the controller starts, before started is.
	started   atomic.Bool
	resources *resources
	children  child.Client
	triggers  *triggers
	observer  *observer
	actor     *actor
	reporter  reporter
}

// New returns the reconciler of a watch. Every chart that it is ever assigned must have the name of the watch's.
func New(cluster Cluster, options Options, watch *watches.Watch, assigner desired.Assigner, log logr.Logger) *Reconciler {
	r := &Reconciler{
		Cluster: cluster, Options: options, watch: watch, log: log, metrics: metrics.For(watch.GVK), resting: newResting(mostResting),
		resolver: desired.Resolver{
			Watch: watch, HomeNamespace: options.HomeNamespace(), Renderers: cluster.Renderers, Schemas: cluster.Schemas,
			Defaults: annotation.Controls{ProgressDeadline: watch.ProgressDeadline, Period: cmp.Or(watch.Period, options.Period)},
		},
	}
	r.assigner.Store(&assigner)
	return r
}

// Run serves the watch until ctx ends. Its kind need not be served yet. When it returns no step is running, and all is left as a crash leaves it.
func (r *Reconciler) Run(ctx context.Context) error {
	watch, options, log := r.watch, r.Options, r.log
	name := strings.ToLower(watch.GVK.Kind) + "-controller"
	r.log = log.WithValues("controller", name)
	workers := cmp.Or(watch.Workers, options.Workers)
	var turns *queue.Queue
	c, err := controller.NewUnmanaged(name, controller.Options{
		Logger:                  log,
		Reconciler:              r,
		MaxConcurrentReconciles: workers + queue.SpareWorkers,
		RateLimiter:             failedPasses{workqueue.DefaultTypedItemBasedRateLimiter[reconcile.Request]()},
		SkipNameValidation:      new(true), // Two groups may have a kind of the same name.
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			turns = queue.New(name, workers)
			delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[reconcile.Request]{Name: name, Queue: turns})
			return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{DelayingQueue: delaying})
		},
	})
	if err != nil {
		return err
	}
	err = c.Watch(source.Func(func(ctx context.Context, _ workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.start(logr.NewContext(ctx, r.log), turns)
		return nil
	}))
	if err != nil {
		return err
	}
	defer r.stop()
	return c.Start(ctx)
}

// stop takes the resources out of the metrics, since another reconciler may take them up.
func (r *Reconciler) stop() {
	if !r.started.Load() {
		return
	}
	r.actor.inFlight.goroutines.Wait()
	for key := range r.caches.Range {
		r.forget(key.(types.NamespacedName))
	}
}

// start wires the parts of a pass together. Their streams and steps last until ctx ends.
func (r *Reconciler) start(ctx context.Context, turns *queue.Queue) {
	watch, t := r.watch, &triggers{queue: turns, apis: r.APIs, gvk: r.watch.GVK}
	r.triggers = t
	r.resources = &resources{
		source: r.Source, apis: r.APIs, gvk: watch.GVK, selector: watch.Selector, namespaces: r.Namespaces,
		log: r.log, onOpen: r.checkAll, onChange: t.resourceChanged, enqueue: t.enqueue, streams: map[string]resourceStream{},
	}
	newSet := func(query mirror.Query, onChange func(schema.GroupResource, *mirror.Object, *mirror.Object)) *mirror.Set {
		return r.Source.NewSet(ctx, query, len(r.Namespaces) == 0, onChange)
	}
	autoscalers := newSet(mirror.Query{}, t.autoscalerChanged)
	children := child.Client{Source: r.Source.Limited(watch.RenderLimits.Lookups()), APIs: r.APIs, AutoscalersIn: func(namespace string) ([]*mirror.Object, error) {
		return autoscalers.List(child.Autoscalers, namespace)
	}}
	ofChart := child.Query(watch.Chart.Name())
	if watch.WatchChildren {
		children.Children = newSet(ofChart, t.childChanged)
		children.Hooks, children.Names = children.Children, child.NewNames(ctx, r.Source, r.Clock, watch.Chart.Name(), len(r.Namespaces) == 0)
	} else {
		children.Hooks = newSet(ofChart, func(schema.GroupResource, *mirror.Object, *mirror.Object) {})
	}
	children.Accounts = newSet(mirror.Query{Detail: mirror.Version}, t.lookupChanged)
	r.children = children
	self, steps := operatorOf(r.Options, watch, watch.GVK.Version), &stepsInFlight{}
	releases := &release.Client{
		Children: children, Core: r.Core, CRDs: r.CRDs, Clock: r.Clock, Records: newSet(record.Query(), t.recordChanged),
		Operator: self, CRDPolicy: watch.CRDs, HookTimeout: watch.HookTimeout, MaxHistory: watch.MaxHistory,
		Wait: watch.Wait, Test: watch.Test, AutoRollback: watch.AutoRollback, Code: watch.Code, Canaries: watch.Canaries, Prometheus: r.Prometheus,
	}
	r.resolver.Recorded = releases.NameOwnedBy
	childObserver := &childObserver{
		ignore: watch.DriftIgnore, rules: watch.Health, autoRollback: watch.AutoRollback, defersHooks: watch.Wait || watch.Test, hookTimeout: watch.HookTimeout, surroundings: &t.surroundings,
		canaries: watch.Canaries, pods: &podObserver{lifetime: ctx, source: r.Source, core: r.Core, wake: t.wake},
		storageClasses: newSet(mirror.Query{}, func(schema.GroupResource, *mirror.Object, *mirror.Object) {
			t.surroundings.Add(1)
			r.resources.enqueueAll()
		}),
		gateways: newSet(mirror.Query{}, func(_ schema.GroupResource, old, next *mirror.Object) {
			if old == nil || next == nil || old.Generation != next.Generation {
				r.resources.enqueueAll()
			}
		}),
	}
	events := events{recorder: r.Events, watch: watch, hideOverrides: r.SuppressOverrideValues, deploys: newAllowance(r.Clock)}

	lookedUp := newSet(mirror.Query{Detail: mirror.Version}, t.lookupChanged)
	r.resolver.References = reference.Cluster{Client: children, Versions: lookedUp, Subscribe: t.subscriptions.add}
	r.observer = &observer{
		watch: watch, apis: r.APIs, releases: releases, children: childObserver, subscriptions: &t.subscriptions, inFlight: steps,
		lookedUp: lookedUp, references: r.resolver.References, ownNames: ownNames(r.Options, watch),
	}
	r.actor = &actor{
		lifetime: ctx, watch: watch, schemas: r.Schemas, clock: r.Clock, releases: releases, events: events, metrics: r.metrics, wake: t.wake, inFlight: steps,
		finalizers: finalizers{policy: watch.Finalizer, resources: r.resources},
		repairer:   repairer{children: childObserver, releases: releases, clock: r.Clock, events: events, metrics: r.metrics},
	}
	r.reporter = reporter{self: self, events: events, metrics: r.metrics}
	r.started.Store(true)
	r.APIs.OnChange(ctx, r.resources.enqueueAll)
	go r.resources.watch(ctx)
}
