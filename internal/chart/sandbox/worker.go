package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"log"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
)

const (
	workerArgument = "render-worker"
	// memoryCheck is short enough that little can be filled between two checks.
	memoryCheck = 2 * time.Millisecond
)

// ServeIfWorker does not return in a process that a Pool has started. A program that uses a Pool calls it first.
func ServeIfWorker() {
	if len(os.Args) != 2 || os.Args[1] != workerArgument {
		return
	}
	log.SetOutput(io.Discard) // Helm's warnings would push the cause of a crash out of what the parent keeps.
	w := &worker{orders: make(chan order), reports: gob.NewEncoder(os.Stdout)}
	go w.serve()
	// The input is read during a render too, so that one without end does not outlive a parent that was killed.
	for input := gob.NewDecoder(os.Stdin); ; {
		var next order
		if input.Decode(&next) != nil {
			os.Exit(0)
		}
		w.orders <- next
	}
}

// worker is the child's end.
type worker struct {
	orders  chan order
	reports *gob.Encoder

	chart *chart.Chart
	apis  *discovery.Snapshot
}

func (w *worker) serve() {
	w.send(report{})
	for next := range w.orders {
		stop := guardMemory(next.Job.Limits.Memory)
		result := w.do(next.Job)
		result.Memory = memoryInUse()
		w.send(report{Outcome: &result})
		stop()
	}
}

func (w *worker) send(r report) {
	if w.reports.Encode(r) != nil {
		os.Exit(1)
	}
}

func (w *worker) do(next *job) (result outcome) {
	var err error
	if next.Files != nil {
		w.chart, err = chart.FromFiles(next.Files)
	}
	in := next.Input
	if in.APIs == nil {
		in.APIs = w.apis
	}
	if w.apis = in.APIs; next.CanLookUp {
		in.Lookups = w
	}
	if err == nil {
		result.Text, err = w.chart.Execute(context.Background(), in)
	}
	if err != nil {
		result.Failure = err.Error()
	}
	if most := next.Limits.Output; int64(len(result.Failure)) > most || result.Text.IsLargerThan(most) {
		return outcome{Text: chart.Text{Asked: result.Text.Asked}, TooLarge: true}
	}
	return result
}

// Answer asks the parent.
func (w *worker) Answer(_ context.Context, question lookup.Question) ([]byte, error) {
	w.send(report{Lookup: &question})
	answer := <-w.orders
	if answer.Failure != "" {
		return nil, errors.New(answer.Failure)
	}
	return answer.Found, nil
}

// guardMemory ends the process if it holds more than limit before stop is called.
// Memory counts from when it is allocated, and not from when it is filled.
func guardMemory(limit int64) (stop func()) {
	debug.SetMemoryLimit(limit * 3 / 4) // Garbage alone must not reach the limit.
	debug.SetMaxStack(int(limit / 4))   // A stack doubles in one step, during which no check can run.
	lift := capAddressSpace(limit)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for checks := time.Tick(memoryCheck); ; {
			select {
			case <-ctx.Done():
				return
			case <-checks:
				if memoryInUse() > limit && ctx.Err() == nil {
					os.Exit(exitOutOfMemory)
				}
			}
		}
	}()
	return func() {
		cancel()
		lift()
	}
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
