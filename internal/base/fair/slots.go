package fair

import (
	"context"
	"sync"
)

// Slots is a semaphore that serves its waiting tenants in turn.
type Slots struct {
	mu      sync.Mutex
	free    int
	held    map[string]int
	waiting Turns[*waiter]
}

type waiter struct {
	tenant  string
	granted chan struct{}
}

// NewSlots returns so many free slots.
func NewSlots(count int) *Slots { return &Slots{free: count, held: map[string]int{}} }

// TryAcquire takes a slot if one is free.
func (s *Slots) TryAcquire(tenant string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.take(tenant)
}

func (s *Slots) take(tenant string) bool {
	if s.free == 0 {
		return false
	}
	s.free--
	s.held[tenant]++
	return true
}

// Acquire waits for a slot, until ctx ends.
func (s *Slots) Acquire(ctx context.Context, tenant string) error {
	w := &waiter{tenant, make(chan struct{})}
	s.mu.Lock()
	if s.take(tenant) {
		close(w.granted)
	} else {
		s.waiting.Push(tenant, w)
	}
	s.mu.Unlock()
	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	wasWaiting := s.waiting.Remove(w)
	s.mu.Unlock()
	if !wasWaiting {
		s.Release(tenant)
	}
	return ctx.Err()
}

// Release gives a slot back. It goes to a tenant that has none, if one is waiting.
func (s *Slots) Release(tenant string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, found := s.waiting.Next(func(other string) bool { return s.held[other] == 0 })
	if !found {
		next, found = s.waiting.Next(nil)
	}
	s.free++
	if s.held[tenant]--; s.held[tenant] == 0 {
		delete(s.held, tenant)
	}
	if found {
		s.waiting.Serve(next)
		s.take(next.tenant)
		close(next.granted)
	}
}
