// Package lease keeps a leader from writing once its Lease may have run out.
//
// Client-go's election only tries to renew, and gives up after a while. A process that was frozen goes on
// for that whole while after it thaws, although another may have led for minutes.
package lease

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// The Lease lasts Duration from each renewal. Writes may start for Validity, which leaves them the rest to arrive.
const (
	Duration = 15 * time.Second
	Validity = 10 * time.Second
)

// Fence is a lock for client-go's election that knows for how long it holds.
type Fence struct {
	resourcelock.Interface

	mu sync.Mutex
	// renewed is when the last renewal that succeeded was sent, and term which of the Lease's holders this is.
	renewed time.Time
	term    int
	// next is closed at the next renewal. It is nil until the first.
	next chan struct{}
}

// Create takes a Lease that nobody has had.
func (f *Fence) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return f.write(ctx, record, f.Interface.Create)
}

// Update takes, renews or gives up the Lease.
func (f *Fence) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return f.write(ctx, record, f.Interface.Update)
}

func (f *Fence) write(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	f.mu.Lock()
	isOurs, wasLost := record.HolderIdentity == f.Identity(), f.next != nil && record.LeaderTransitions != f.term
	if !isOurs {
		f.renewed = time.Time{}
	}
	f.mu.Unlock()
	// What this process was in the middle of is out of date, so it has to end and start afresh.
	if isOurs && wasLost {
		return errors.New("another process has held the Lease meanwhile")
	}
	sent := time.Now()
	if err := write(ctx, record); err != nil || !isOurs {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.next != nil {
		close(f.next)
	}
	f.renewed, f.term, f.next = sent, record.LeaderTransitions, make(chan struct{})
	return nil
}

// await returns once the Lease surely holds. Before the first election it does so at once, since only the start writes then.
func (f *Fence) await(ctx context.Context) error {
	for {
		f.mu.Lock()
		renewed, next := f.renewed, f.next
		f.mu.Unlock()
		// The monotonic clock stops while a machine is suspended, and the wall clock can be set back.
		if next == nil || time.Since(renewed) < Validity && time.Since(renewed.Round(0)) < Validity {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Guard returns a transport that holds each write back until the Lease surely holds.
func (f *Fence) Guard(next http.RoundTripper) http.RoundTripper { return guarded{f, next} }

type guarded struct {
	fence *Fence
	next  http.RoundTripper
}

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		if err := g.fence.await(req.Context()); err != nil {
			return nil, err
		}
	}
	return g.next.RoundTrip(req)
}
