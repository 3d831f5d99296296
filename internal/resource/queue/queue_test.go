package queue

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A resource's namespace is the first letter of its name.
func named(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: name[:1], Name: name}}
}

func fill(t *testing.T, workers int, additions string) *Queue {
	q := New("", workers)
	t.Cleanup(q.ShutDown)
	for addition := range strings.SplitSeq(additions, ", ") {
		words := strings.Fields(addition)
		for _, name := range words[1:] {
			q.AddAs(map[string]Class{"edit": Edit, "change": Change, "backlog": Backlog}[words[0]], named(name))
		}
	}
	return q
}

// take returns what workers get, until none would get anything.
func take(q *Queue, hang bool) string {
	var names []string
	for {
		if _, _, found := q.order.next(); !found {
			return strings.Join(names, " ")
		}
		request, _ := q.Get()
		if names = append(names, request.Name); !hang {
			q.Done(request)
		}
	}
}

func TestOrder(t *testing.T) {
	for additions, want := range map[string]string{
		"backlog a1 a2, change a3, edit a4": "a4 a3 a1 a2",
		"backlog a1 b1 c1 d1, edit d1":      "d1 a1 b1 c1",
		"edit a1, backlog a1 a2, change a3": "a1 a3 a2",
		"edit a1 a2 a3 b1":                  "a1 b1 a2 a3",
		"change a1 a2 a1, change b1 b2 c1":  "a1 b1 c1 a2 b2",
	} {
		if got := take(fill(t, 1, additions), false); got != want {
			t.Errorf("%s: the order is %s, want %s", additions, got, want)
		}
	}
}

func TestWhatWorkersGetWhileOthersHang(t *testing.T) {
	for additions, want := range map[string]string{
		"change a1 a2 a3 a4":                   "a1 a2",
		"edit a1 a2 a3, change b1 b2":          "a1 a2 b1",
		"edit a1 a2 a3, change a4 a5":          "a1 a2 a4",
		"change a1 a2 a3, backlog b1 b2 c1 d1": "a1 a2 b1 c1",
	} {
		if got := take(fill(t, 2, additions), true); got != want {
			t.Errorf("%s: the workers get %s, want %s", additions, got, want)
		}
	}
}

func TestEditsWithoutPauseLeaveTurnsForTheRest(t *testing.T) {
	q := fill(t, 1, "change a-drift, backlog b-check")
	var served []string
	for i := range maxPassedOver + 2 {
		q.AddAs(Edit, named(fmt.Sprint("a", i)))
		request, _ := q.Get()
		q.Done(request)
		served = append(served, request.Name)
	}
	if !slices.Contains(served, "a-drift") || !slices.Contains(served, "b-check") {
		t.Errorf("the first turns went to %v", served)
	}
}

func TestResourceThatChangesDuringItsPassKeepsItsClass(t *testing.T) {
	q := fill(t, 1, "change a1 a2")
	request, _ := q.Get()
	q.AddAs(Edit, request)
	q.Done(request)
	if got := take(q, false); got != "a1 a2" {
		t.Errorf("the order is %s", got)
	}
}
