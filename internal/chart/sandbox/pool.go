// Package sandbox runs templates in child processes of this binary, within limits.
//
// Go can neither stop a goroutine nor survive an overflowed stack, but a process can be killed.
// Nearly every render is small, so there are two lanes: a few renders at once under tight limits, and one
// at a time under the watch's own. A render that outgrows the first lane starts again in the second.
// That bounds the memory of all of them together, and a runaway delays a small render by a second at most.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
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
	// startTime is about what it takes to start a worker on a busy machine.
	startTime = 300 * time.Millisecond
	// backlogTime is how long quick renders queue for the workers that there are, before a further one is worth its memory.
	backlogTime = time.Second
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

	mu   sync.Mutex
	idle []*process
	// busy counts the workers that are rendering or starting, and freed is closed when one of them is done.
	busy  int
	freed chan struct{}
	// queuedSince is since when every render has had to wait for a worker. It is zero if the last one did not.
	queuedSince time.Time
}

// NewPool returns a pool that starts workers when they are needed.
func NewPool() *Pool {
	return &Pool{small: fair.NewSlots(smallSlots), large: fair.NewSlots(1), freed: make(chan struct{})}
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

// take returns a worker for one render, after which release is due. Each worker costs memory, so it starts
// a further one only if none comes free in the time that a start takes, or if renders have been queueing for long.
func (p *Pool) take(ctx context.Context, source *chart.Chart) (*process, error) {
	patience := time.After(startTime)
	worker, freed := p.claim(source, firstLook)
	for freed != nil {
		select {
		case <-freed:
			patience = time.After(startTime)
			worker, freed = p.claim(source, laterLook)
		case <-patience:
			worker, freed = p.claim(source, lastLook)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if worker != nil {
		return worker, nil
	}
	worker, err := start(ctx)
	if err != nil {
		p.release()
	}
	return worker, err
}

// look is which of its looks for a worker a render is taking.
type look int

const (
	firstLook look = iota
	laterLook
	lastLook
)

// claim returns an idle worker, if possible one that has the chart, or else a channel to wait on. With neither, the caller is to start one.
func (p *Pool) claim(source *chart.Chart, look look) (worker *process, freed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 && p.busy > 0 && look != lastLook {
		// A backlog gains nothing from more workers than there are cores.
		if p.queuedSince = cmp.Or(p.queuedSince, time.Now()); time.Since(p.queuedSince) < backlogTime || p.busy >= runtime.GOMAXPROCS(0) {
			return nil, p.freed
		}
	}
	if p.busy++; look == firstLook || len(p.idle) == 0 {
		p.queuedSince = time.Time{}
	}
	if len(p.idle) > 0 {
		i := max(0, slices.IndexFunc(p.idle, func(worker *process) bool { return worker.chart == source.Digest }))
		worker = p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
		worker.retire.Stop()
	}
	return worker, nil
}

func (p *Pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.freed)
	p.busy, p.freed = p.busy-1, make(chan struct{})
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
