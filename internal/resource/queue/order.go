package queue

import (
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/webapp-operator/internal/base/fair"
)

// maxPassedOver is how often in a row a class gives way to more urgent ones.
const maxPassedOver = 8

// lane is one namespace's work of one class.
type lane struct {
	namespace string
	class     Class
}

// order is the workqueue.Queue within a Queue, whose lock guards it.
type order struct {
	workers int
	// class is that of each resource that waits, or will once its present pass ends.
	class      map[reconcile.Request]Class
	waiting    [classes]fair.Turns[reconcile.Request]
	passedOver [classes]int

	active map[reconcile.Request]lane
	busy   map[lane]int
}

func newOrder(workers int) *order {
	return &order{workers: workers, class: map[reconcile.Request]Class{}, active: map[reconcile.Request]lane{}, busy: map[lane]int{}}
}

func (o *order) classify(request reconcile.Request, class Class) {
	old, known := o.class[request]
	if known && old <= class {
		return
	}
	if o.class[request] = class; known && o.waiting[old].Remove(request) {
		o.Push(request)
	}
}

// Touch has nothing to do, since classify has moved the resource.
func (o *order) Touch(reconcile.Request) {}

func (o *order) Push(request reconcile.Request) {
	o.waiting[o.class[request]].Push(request.Namespace, request)
}

func (o *order) Len() (count int) {
	for class := range classes {
		count += o.waiting[class].Len()
	}
	return count
}

// next returns the resource whose turn it is, if a worker may take one now.
func (o *order) next() (next reconcile.Request, of Class, found bool) {
	for class := range classes {
		if class == Backlog && len(o.active) >= o.workers+SpareWorkers/2 {
			break // A backlog always has more to do, and would leave no spare worker for an edit.
		}
		request, isWaiting := o.waiting[class].Next(func(namespace string) bool {
			return len(o.active) < o.workers || o.busy[lane{namespace, class}] == 0
		})
		if isWaiting && (!found || o.passedOver[class] >= maxPassedOver) {
			next, of, found = request, class, true
		}
	}
	return next, of, found
}

func (o *order) Pop() reconcile.Request {
	request, class, _ := o.next()
	o.waiting[class].Serve(request)
	delete(o.class, request)
	o.passedOver[class] = 0
	for lesser := class + 1; lesser < classes; lesser++ {
		if o.waiting[lesser].Len() > 0 {
			o.passedOver[lesser]++
		}
	}
	o.active[request] = lane{request.Namespace, class}
	o.busy[o.active[request]]++
	return request
}

func (o *order) done(request reconcile.Request) {
	was := o.active[request]
	delete(o.active, request)
	if o.busy[was]--; o.busy[was] == 0 {
		delete(o.busy, was)
	}
}
