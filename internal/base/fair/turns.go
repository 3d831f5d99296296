// Package fair shares out what is scarce among tenants, so that none can keep the others waiting.
package fair

import "container/list"

// Turns holds a line of items for each tenant, and serves the tenants in turn. Its zero value is empty.
type Turns[T comparable] struct {
	// tenants holds each *line that has items, the next to be served first.
	tenants list.List
	lines   map[string]*list.Element
	places  map[T]place
}

type line struct {
	tenant string
	items  list.List
}

type place struct{ line, item *list.Element }

// Len returns the number of items.
func (t *Turns[T]) Len() int { return len(t.places) }

// Push puts an item, which must not be waiting already, at the end of its tenant's line.
func (t *Turns[T]) Push(tenant string, item T) {
	if t.lines == nil {
		t.lines, t.places = map[string]*list.Element{}, map[T]place{}
	}
	if t.lines[tenant] == nil {
		t.lines[tenant] = t.tenants.PushBack(&line{tenant: tenant})
	}
	t.places[item] = place{t.lines[tenant], t.lines[tenant].Value.(*line).items.PushBack(item)}
}

// Next returns the first item of the first tenant that is eligible. A nil function admits all.
func (t *Turns[T]) Next(isEligible func(tenant string) bool) (item T, found bool) {
	for element := t.tenants.Front(); element != nil; element = element.Next() {
		if waiting := element.Value.(*line); isEligible == nil || isEligible(waiting.tenant) {
			return waiting.items.Front().Value.(T), true
		}
	}
	return item, false
}

// Serve removes a waiting item, and sends its tenant to the back.
func (t *Turns[T]) Serve(item T) {
	t.tenants.MoveToBack(t.places[item].line)
	t.Remove(item)
}

// Remove takes an item out, and reports whether it was waiting.
func (t *Turns[T]) Remove(item T) bool {
	at, found := t.places[item]
	if !found {
		return false
	}
	delete(t.places, item)
	waiting := at.line.Value.(*line)
	if waiting.items.Remove(at.item); waiting.items.Len() == 0 {
		t.tenants.Remove(at.line)
		delete(t.lines, waiting.tenant)
	}
	return true
}
