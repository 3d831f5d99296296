// Package lease keeps a leader from writing once its Lease may have run out.
//
// Client-go's election only tries to renew, and gives up after a while. A process that was frozen goes on
// for that whole while after it thaws, although another may have led for minutes.
package lease

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// The Lease lasts Duration from each renewal. Writes may start for Validity, which leaves them the rest to arrive.
const (
	Duration = 15 * time.Second
	Validity = 10 * time.Second
)

// dialTimeout is client-go's own.
const dialTimeout = 30 * time.Second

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
	if !isOurs || wasLost {
		f.renewed = time.Time{}
	}
	f.mu.Unlock()
	// What this process was in the middle of is out of date, so it has to end and start afresh.
	// Nor may it give up a Lease that is another's, as client-go tries to if it was frozen during a renewal.
	if wasLost {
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

// await returns once the Lease surely holds, or with false if giveUp is closed.
// Before the first election it does so at once, since only the start writes then.
func (f *Fence) await(giveUp <-chan struct{}) bool {
	for {
		f.mu.Lock()
		renewed, next := f.renewed, f.next
		f.mu.Unlock()
		// The monotonic clock stops while a machine is suspended, and the wall clock can be set back.
		if next == nil || time.Since(renewed) < Validity && time.Since(renewed.Round(0)) < Validity {
			return true
		}
		select {
		case <-next:
		case <-giveUp:
			return false
		}
	}
}

// Dial opens a connection that sends nothing unless the Lease surely holds. A check
// of each request would come too early: a process can be frozen while one waits for its connection.
func (f *Fence) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return f.guard(conn), nil
}

func (f *Fence) guard(conn net.Conn) net.Conn {
	closed := make(chan struct{})
	return &guarded{Conn: conn, fence: f, closed: closed, markClosed: sync.OnceFunc(func() { close(closed) })}
}

type guarded struct {
	net.Conn
	fence      *Fence
	closed     <-chan struct{}
	markClosed func()
}

func (g *guarded) Write(data []byte) (int, error) {
	if !g.fence.await(g.closed) {
		return 0, net.ErrClosed
	}
	return g.Conn.Write(data)
}

func (g *guarded) Close() error {
	g.markClosed()
	return g.Conn.Close()
}
