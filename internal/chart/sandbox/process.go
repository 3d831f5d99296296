package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"time"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
)

// process is the parent's end of one worker.
type process struct {
	cmd     *exec.Cmd
	orders  *gob.Encoder
	reports *gob.Decoder
	stderr  firstBytes
	// stop ends the worker, and waits until its memory is free.
	stop   func()
	retire *time.Timer

	// chart and apis are what it has from its last job.
	chart string
	apis  *discovery.Snapshot
}

// start returns once the worker is ready, so that its start counts against no render's time.
func start(ctx context.Context) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(self, workerArgument)}
	p.cmd.Args[0] = os.Args[0] // A binary that is called through a link may act by that name.
	// Most of a small render's heap is what the libraries set up, which need not double. One thread renders, and one watches the memory.
	p.cmd.Env, p.cmd.Stderr = slices.Concat([]string{"GOGC=60"}, os.Environ(), []string{"GOMAXPROCS=2", "GOTRACEBACK=none"}), &p.stderr
	stdin, inErr := p.cmd.StdinPipe()
	stdout, outErr := p.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.cmd.Start()); err != nil {
		return nil, fmt.Errorf("start a process to render in: %w", err)
	}
	p.orders, p.reports = gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	p.stop = sync.OnceFunc(func() {
		_ = p.cmd.Process.Kill() // It may have ended by itself.
		_ = p.cmd.Wait()         // ProcessState says how.
	})
	spare := context.AfterFunc(ctx, p.stop)
	if err := p.reports.Decode(&report{}); !spare() || err != nil {
		return nil, cmp.Or(ctx.Err(), p.causeOfEnd(Limits{}))
	}
	return p, nil
}

// render has the worker do one job. After an error, the worker is of no further use.
func (p *process) render(ctx context.Context, source *chart.Chart, in chart.Input, limits Limits) (outcome, error) {
	limited, cancel := context.WithTimeout(ctx, limits.Time)
	defer cancel()
	spare := context.AfterFunc(limited, p.stop)
	answers := &meteredLookups{next: in.Lookups, left: limits.Lookups(), counted: map[lookup.Question]bool{}}
	result, err := p.converse(limited, p.jobOf(source, in, limits), answers)
	switch wasKilled := !spare(); {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case wasKilled:
		return result, &limitError{limit: timeLimit, limits: limits, byLookups: answers.waited > limits.Time/2, byCluster: answers.slowest > limits.Time/2}
	case answers.left < 0:
		return result, &limitError{limit: memoryLimit, limits: limits, byLookups: true}
	case err != nil:
		return result, p.causeOfEnd(limits)
	}
	return result, nil
}

func (p *process) jobOf(source *chart.Chart, in chart.Input, limits Limits) *job {
	next := &job{Input: in, CanLookUp: in.Lookups != nil, Limits: limits}
	next.Input.Lookups = nil
	if p.chart != source.Digest {
		next.Files = source.Files()
	}
	if p.apis == in.APIs {
		next.Input.APIs = nil
	}
	p.chart, p.apis = source.Digest, in.APIs
	return next
}

// converse sends a job, and answers the worker's lookups until it has an outcome or they have brought too much.
func (p *process) converse(ctx context.Context, next *job, lookups *meteredLookups) (outcome, error) {
	for send := (order{Job: next}); lookups.left >= 0; {
		var heard report
		if err := p.orders.Encode(send); err != nil {
			return outcome{}, err
		}
		if err := p.reports.Decode(&heard); err != nil {
			return outcome{}, err
		}
		if heard.Lookup == nil {
			return *heard.Outcome, nil
		}
		send = lookups.answer(ctx, *heard.Lookup)
	}
	return outcome{}, nil
}

// meteredLookups counts the bytes and the time that the lookups of one render take.
type meteredLookups struct {
	next chart.Lookups
	// left is how many bytes may still come. A question that is repeated counts once.
	left            int64
	counted         map[lookup.Question]bool
	waited, slowest time.Duration
}

func (m *meteredLookups) answer(ctx context.Context, question lookup.Question) order {
	asked := time.Now()
	found, err := m.next.Answer(ctx, question)
	m.waited, m.slowest = m.waited+time.Since(asked), max(m.slowest, time.Since(asked))
	if !m.counted[question] {
		m.left, m.counted[question] = m.left-int64(len(found)), true
	}
	if status.IsTooLarge(err) {
		m.left = -1
	}
	if err != nil {
		return order{Failure: err.Error()}
	}
	return order{Found: found}
}

// outOfMemory is how Go's runtime words the ends that come before the worker's own check.
var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|address space collisions|goroutine stack exceeds`)

// causeOfEnd explains a worker that has stopped answering. It quotes nothing of its output, which may hold Secret data.
func (p *process) causeOfEnd(limits Limits) error {
	p.stop()
	if limits.Memory > 0 && (p.cmd.ProcessState.ExitCode() == exitOutOfMemory || outOfMemory.Match(p.stderr.kept.Bytes())) {
		return &limitError{limit: memoryLimit, limits: limits}
	}
	const message = "the process that renders the chart ended with %s"
	if !p.cmd.ProcessState.Exited() {
		return status.Waiting(status.ReleaseFailed, message, p.cmd.ProcessState) // A signal says nothing against the chart.
	}
	return fmt.Errorf(message, p.cmd.ProcessState)
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ kept bytes.Buffer }

func (f *firstBytes) Write(data []byte) (int, error) {
	const most = 512
	f.kept.Write(data[:min(len(data), most-f.kept.Len())])
	return len(data), nil
}
