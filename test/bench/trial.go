package main

import (
	"context"
	"errors"
	"log"
	"strconv"
	"time"
)

// figures is one run's results, by the label of their row.
type figures map[string]float64

const (
	installTime     = "Install all (s)"
	upgradeTime     = "Upgrade all (s)"
	installCPU      = "CPU per install (ms)"
	drainedCPU      = "The same, until the queue is empty (ms)"
	installRequests = "Requests per install"
	upgradeRequests = "Requests per upgrade"
	idleRequests    = "Requests per release per idle minute"
	idleCPU         = "CPU per release per idle minute (ms)"
	driftTime       = "Median drift repair (ms)"
	peakMemory      = "Peak memory (MiB)"
	restartRequests = "Requests per release after a restart"
	restartWrites   = "Writes after a restart"

	driftSamples = 9
	// settle lets events and echoes finish, so that they count towards what caused them.
	settle = 3 * time.Second
)

var rows = []string{
	installTime, upgradeTime, installCPU, drainedCPU, installRequests, upgradeRequests,
	idleRequests, idleCPU, driftTime, peakMemory, restartRequests, restartWrites,
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// trial is one operator's way through the workload.
type trial struct {
	*arena
	options
	program      string
	lookup       bool
	chartVersion string
	operator     *operator
	figures      figures
}

func newTrial(o options) *trial {
	return &trial{options: o, program: "helm-operator", chartVersion: "1.0.0", figures: figures{}}
}

func (t *trial) startOperator(ctx context.Context, chart string) (err error) {
	args := []string{"--max-concurrent-reconciles", strconv.Itoa(t.workers)}
	if t.profile != "" && t.program == "helm-operator" {
		args = append(args, "--pprof-bind-address", t.profile)
	}
	t.operator, err = t.start(ctx, t.program, chart, args...)
	return err
}

// through starts the operator and takes it through the stages.
func (t *trial) through(ctx context.Context, stages ...func(context.Context) error) (err error) {
	if err := t.startOperator(ctx, chartDir()); err != nil {
		return err
	}
	defer func() {
		if t.operator != nil {
			err = errors.Join(err, t.operator.Kill())
		}
	}()
	if _, _, err := t.spent(ctx, 0); err != nil {
		return err
	}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// spent waits, then returns the requests for each release since the last call, and the writes in all.
func (t *trial) spent(ctx context.Context, wait time.Duration) (each, writes float64, err error) {
	select {
	case <-ctx.Done():
		return 0, 0, ctx.Err()
	case <-time.After(wait):
	}
	all, writes, err := t.takeRequests()
	return all / float64(t.releases), writes, err
}

// cpuEach returns the milliseconds for each release since the operator's clock showed before.
func (t *trial) cpuEach(before time.Duration) float64 {
	return milliseconds(t.operator.cpu()-before) / float64(t.releases)
}

func (t *trial) installing(ctx context.Context) error {
	cpu := t.operator.cpu()
	took, err := t.install(ctx, t.releases, t.lookup)
	if err != nil {
		return err
	}
	t.figures[installTime], t.figures[installCPU] = took.Seconds(), t.cpuEach(cpu)
	t.operator.drain(ctx)
	t.figures[installRequests], _, err = t.spent(ctx, settle)
	t.figures[drainedCPU] = t.cpuEach(cpu)
	return errors.Join(err, t.verify(ctx, "v1"))
}

func (t *trial) upgrading(ctx context.Context) error {
	took, err := t.upgrade(ctx, t.releases)
	if err != nil {
		return err
	}
	t.figures[upgradeTime] = took.Seconds()
	t.operator.drain(ctx)
	t.figures[upgradeRequests], _, err = t.spent(ctx, settle)
	return errors.Join(err, t.verify(ctx, "v2"))
}

func (t *trial) idling(ctx context.Context) error {
	log.Print("  Idling")
	cpu := t.operator.cpu()
	requests, _, err := t.spent(ctx, t.idle)
	t.figures[idleRequests] = requests / t.idle.Minutes()
	t.figures[idleCPU] = t.cpuEach(cpu) / t.idle.Minutes()
	return err
}

func (t *trial) drifting(ctx context.Context) error {
	log.Print("  Editing children")
	var samples []float64
	for i := range driftSamples {
		took, err := t.drift(ctx, i*t.releases/driftSamples)
		if err != nil {
			return err
		}
		samples = append(samples, milliseconds(took))
	}
	t.figures[driftTime] = median(samples)
	return nil
}

// peaking keeps the highest peak of the trial's processes.
func (t *trial) peaking(context.Context) error {
	peak, err := t.operator.peakMiB()
	t.figures[peakMemory] = max(t.figures[peakMemory], peak)
	return err
}

func (t *trial) restarting(ctx context.Context) error {
	log.Print("  Restarting")
	if err := t.operator.Kill(); err != nil {
		return err
	}
	if _, _, err := t.spent(ctx, settle); err != nil {
		return err
	}
	if err := t.startOperator(ctx, chartDir()); err != nil {
		return err
	}
	if err := t.operator.awaitPasses(ctx, t.releases); err != nil {
		return err
	}
	var err error
	t.figures[restartRequests], t.figures[restartWrites], err = t.spent(ctx, settle)
	return errors.Join(err, t.verify(ctx, "v2"))
}
