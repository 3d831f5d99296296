// Package queue decides which resource a worker looks at next, so that every namespace and every kind of work gets its turn.
//
// The more urgent class goes first, but one that has been passed over a few times gets a turn too. Within a class the
// namespaces take turns. Since a pass can hang, as in a webhook, a few spare workers serve only those that have no worker.
package queue

import (
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Class is why a resource is to be looked at.
type Class int

// The classes, the most urgent first.
const (
	// Edit is a person's change of the resource.
	Edit Class = iota
	// Change is one in the cluster, or a timer.
	Change
	// Backlog is the check of every resource, as after a start.
	Backlog
	classes
)

// SpareWorkers is how many workers a queue needs beyond those that it is made for.
const SpareWorkers = 4

// Queue is a controller's work queue. Client-go's own, which it wraps, keeps a resource from two workers and exports the metrics.
type Queue struct {
	workqueue.TypedInterface[reconcile.Request]
	mu      sync.Mutex
	changed *sync.Cond
	order   *order
}

// New returns a queue for so many workers, and the spare ones.
func New(name string, workers int) *Queue {
	q := &Queue{order: newOrder(workers)}
	q.changed = sync.NewCond(&q.mu)
	q.TypedInterface = workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{Name: name, Queue: q.order})
	return q
}

// Add queues a resource as a Change.
func (q *Queue) Add(request reconcile.Request) { q.AddAs(Change, request) }

// AddAs queues a resource. One that is waiting already moves only to a more urgent class.
func (q *Queue) AddAs(class Class, request reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.order.classify(request, class)
	q.TypedInterface.Add(request)
	q.changed.Signal()
}

// Get waits for a resource whose turn it is.
func (q *Queue) Get() (request reconcile.Request, shutdown bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.ShuttingDown() {
		if _, _, found := q.order.next(); found {
			defer q.changed.Signal() // There may be more, for another worker.
			return q.TypedInterface.Get()
		}
		q.changed.Wait()
	}
	return request, true
}

// Done ends the work on a resource.
func (q *Queue) Done(request reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.order.done(request)
	q.TypedInterface.Done(request)
	q.changed.Signal()
}

// ShutDown makes every Get return.
func (q *Queue) ShutDown() {
	q.TypedInterface.ShutDown()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.changed.Broadcast()
}
