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
	"sync"
	"time"

	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/discovery"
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
	// One thread renders, and one watches the memory.
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), "GOMAXPROCS=2", "GOTRACEBACK=none"), &p.stderr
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
	result, waited, err := p.converse(limited, p.jobOf(source, in, limits), in.Lookups)
	switch wasKilled := !spare(); {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case wasKilled:
		return result, &limitError{limit: timeLimit, limits: limits, waited: waited}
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

// converse sends a job, and answers the worker's lookups until it has an outcome.
func (p *process) converse(ctx context.Context, next *job, lookups chart.Lookups) (_ outcome, waited time.Duration, _ error) {
	for send := (order{Job: next}); ; {
		var heard report
		if err := p.orders.Encode(send); err != nil {
			return outcome{}, waited, err
		}
		if err := p.reports.Decode(&heard); err != nil {
			return outcome{}, waited, err
		}
		if heard.Lookup == nil {
			return *heard.Outcome, waited, nil
		}
		asked := time.Now()
		found, err := lookups.Answer(ctx, *heard.Lookup)
		if send, waited = (order{Found: found}), waited+time.Since(asked); err != nil {
			send.Failure = err.Error()
		}
	}
}

// outOfMemory is how Go's runtime words the two ends that come before the worker's own check.
var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|goroutine stack exceeds`)

// causeOfEnd explains a worker that has stopped answering. It quotes nothing of its output, which may hold Secret data.
func (p *process) causeOfEnd(limits Limits) error {
	p.stop()
	if limits.Memory > 0 && (p.cmd.ProcessState.ExitCode() == exitOutOfMemory || outOfMemory.Match(p.stderr.kept.Bytes())) {
		return &limitError{limit: memoryLimit, limits: limits}
	}
	return fmt.Errorf("the process that renders the chart ended with %s", p.cmd.ProcessState)
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ kept bytes.Buffer }

func (f *firstBytes) Write(data []byte) (int, error) {
	const most = 512
	f.kept.Write(data[:min(len(data), most-f.kept.Len())])
	return len(data), nil
}
