// Package sandbox runs templates in child processes of this binary, within limits.
//
// Go can neither stop a goroutine nor survive an overflowed stack, but a process can be killed.
// Nearly every render is small, so there are two lanes: a few renders at once under tight limits, and one
// at a time under the watch's own. A render that outgrows the first lane starts again in the second.
// That bounds the memory of all of them together, and a runaway delays a small render by a second at most.
package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/webapp-operator/internal/base/fair"
	"example.com/webapp-operator/internal/chart"
)

const (
	smallSlots  = 2
	smallTime   = time.Second
	smallMemory = 48 << 20
	// linger is how long a worker is kept for a further render.
	linger = 3 * time.Second
	// startTime is about what it takes to start a worker.
	startTime = 100 * time.Millisecond
)

// Limits is what one render may take.
type Limits struct {
	Time time.Duration
	// Memory and Output are in bytes.
	Memory, Output int64
}

// DefaultLimits apply unless a watch has its own.
var DefaultLimits = Limits{Time: 10 * time.Second, Memory: 160 << 20, Output: 16 << 20}

// Lookups returns how many bytes the lookups of one render may bring. Decoding takes several times that, and in the operator's own process too.
func (l Limits) Lookups() int64 { return l.Memory / 6 }

// PoolMemory returns the most that all workers may take together, if these are the highest limits in use.
func (l Limits) PoolMemory() int64 { return l.Memory + smallSlots*smallMemory }

// Pool is the workers of a process.
type Pool struct {
	small, large *fair.Slots

	// taking is held by the one render that is looking for a worker, and freed wakes it.
	taking, freed chan struct{}
	busy          atomic.Int32

	mu   sync.Mutex
	idle []*process
}

// NewPool returns a pool that starts workers when they are needed.
func NewPool() *Pool {
	return &Pool{small: fair.NewSlots(smallSlots), large: fair.NewSlots(1), taking: make(chan struct{}, 1), freed: make(chan struct{}, 1)}
}

// Executor runs a chart's templates in a pool.
type Executor struct {
	Pool   *Pool
	Limits Limits
}

// Execute waits for the turn of the release's namespace. Past a limit, its error has the reason RenderLimitExceeded.
func (e Executor) Execute(ctx context.Context, source *chart.Chart, in chart.Input) (chart.Text, error) {
	pool, tenant := e.Pool, in.Namespace
	if !pool.large.TryAcquire(tenant) {
		if err := pool.small.Acquire(ctx, tenant); err != nil {
			return chart.Text{}, err
		}
		tight := Limits{Time: min(e.Limits.Time, smallTime), Memory: min(e.Limits.Memory, smallMemory), Output: e.Limits.Output}
		text, err := pool.run(ctx, source, in, tight)
		pool.small.Release(tenant)
		if over, isOver := errors.AsType[*limitError](err); !isOver || over.limit == outputLimit {
			return text, asProblem(err)
		}
		if err := pool.large.Acquire(ctx, tenant); err != nil {
			return chart.Text{}, err
		}
	}
	defer pool.large.Release(tenant)
	text, err := pool.run(ctx, source, in, e.Limits)
	return text, asProblem(err)
}

func (p *Pool) run(ctx context.Context, source *chart.Chart, in chart.Input, limits Limits) (chart.Text, error) {
	worker, err := p.take(ctx, source)
	if err != nil {
		return chart.Text{}, err
	}
	defer p.release()
	outcome, err := worker.render(ctx, source, in, limits)
	// One that has grown would not fit the small lane.
	if err != nil || outcome.Memory > smallMemory*3/4 {
		worker.stop()
	} else {
		p.keep(worker)
	}
	if err != nil {
		return chart.Text{}, err
	}
	return outcome.Text, outcome.err(limits)
}

// take returns a worker for one render, after which release is due. Each worker costs memory,
// so it starts a further one only if none comes free in the time that a start takes.
func (p *Pool) take(ctx context.Context, source *chart.Chart) (worker *process, err error) {
	select {
	case p.taking <- struct{}{}:
		defer func() { <-p.taking }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	patience := time.After(startTime)
	for isPatient := true; ; {
		// A worker is idle before it stops counting as busy, so in this order none is missed.
		isPatient = isPatient && p.busy.Load() > 0
		if worker = p.takeIdle(source); worker != nil || !isPatient {
			break
		}
		select {
		case <-p.freed:
		case <-patience:
			isPatient = false
		}
	}
	if worker == nil {
		if worker, err = start(ctx); err != nil {
			return nil, err
		}
	}
	p.busy.Add(1)
	return worker, nil
}

func (p *Pool) release() {
	p.busy.Add(-1)
	select {
	case p.freed <- struct{}{}:
	default:
	}
}

// takeIdle returns an idle worker, if possible one that has the chart, or nil.
func (p *Pool) takeIdle(source *chart.Chart) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	i := max(0, slices.IndexFunc(p.idle, func(worker *process) bool { return worker.chart == source.Digest }))
	worker := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	worker.retire.Stop()
	return worker
}

// keep puts the worker first, so that those which are not needed stay unused and end.
func (p *Pool) keep(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.Insert(p.idle, 0, worker)
	worker.retire = time.AfterFunc(linger, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, worker); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			go worker.stop()
		}
	})
}
