package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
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
	upgradeCPU      = "CPU per upgrade (ms)"
	installRequests = "Requests per install"
	upgradeRequests = "Requests per upgrade"
	idleRequests    = "Requests per release per idle minute"
	idleCPU         = "CPU per release per idle minute (ms)"
	driftTime       = "Median drift repair (ms)"
	peakMemory      = "Peak memory (MiB)"
	anonymousMemory = "The same, without the binary's own pages (MiB)"
	restartRequests = "Requests per release after a restart"
	restartTime     = "Check all after a restart (s)"
	restartWrites   = "Writes after a restart"

	driftSamples = 9
	// settle lets events and echoes finish, so that they count towards what caused them.
	settle = 3 * time.Second
)

var rows = []string{
	installTime, createdInstallTime, upgradeTime, checkedUpgradeTime, installCPU, drainedCPU, upgradeCPU, installRequests, upgradeRequests,
	idleRequests, idleCPU, driftTime, peakMemory, anonymousMemory, restartTime, restartRequests, restartWrites,
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// trial is one operator's way through the workload.
type trial struct {
	*arena
	options
	workload
	// program is a name in ./bin, or an absolute path.
	program string
	// watch is the keys of the Bench kind's entry in watches.yaml. Without any, the operator serves WebApps.
	watch string
	// hasHome is whether the operator has a namespace of its own, as one with a source or a Fleet needs.
	hasHome      bool
	chartVersion string
	operator     *operator
	figures      figures
}

func newTrial(o options) *trial {
	return &trial{options: o, workload: benchWorkload(false), program: ownProgram, watch: withChart(chartDir()), chartVersion: "1.0.0", figures: figures{}}
}

func withChart(path string) string { return fmt.Sprintf("chart: %q", path) }

func (t *trial) startOperator(ctx context.Context) (err error) {
	if t.resource == helmReleases {
		t.operator, err = t.start(ctx, t.program, "--metrics-addr", nil, "--health-addr=0", "--concurrent", strconv.Itoa(t.workers))
		return err
	}
	args := []string{"run", "--health-probe-bind-address=0", "--reconcile-period=1m", "--max-concurrent-reconciles", strconv.Itoa(t.workers)}
	if t.profile != "" && t.program == ownProgram {
		args = append(args, "--pprof-bind-address", t.profile)
	}
	if t.watch != "" {
		file := t.Path("bench-watches.yaml")
		if err := os.WriteFile(file, fmt.Appendf(nil, "[{group: %s, version: v1, kind: Bench, %s}]", benches.Group, t.watch), 0o600); err != nil {
			return err
		}
		args = append(args, "--watches-file", file)
	}
	var env []string
	if t.hasHome {
		env = []string{"POD_NAMESPACE=" + home}
	}
	t.operator, err = t.start(ctx, t.program, "--metrics-bind-address", env, args...)
	return err
}

// through starts the operator and takes it through the stages.
func (t *trial) through(ctx context.Context, stages ...func(context.Context) error) (err error) {
	if err := t.startOperator(ctx); err != nil {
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
	took, err := t.install(ctx)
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
	cpu := t.operator.cpu()
	took, err := t.upgrade(ctx, "v2")
	if err != nil {
		return err
	}
	t.figures[upgradeTime], t.figures[upgradeCPU] = took.Seconds(), t.cpuEach(cpu)
	t.operator.drain(ctx)
	t.figures[upgradeRequests], _, err = t.spent(ctx, settle)
	return errors.Join(err, t.verify(ctx, "v2"))
}

func (t *trial) idling(ctx context.Context) error {
	log.Print("  Idling")
	cpu := t.operator.cpu()
	requests, _, err := t.spent(ctx, t.idle)
	for _, request := range t.lastCounted {
		log.Print("    While idle: ", request)
	}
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
	t.figures[anonymousMemory] = max(t.figures[anonymousMemory], float64(t.operator.anonymousPeak.Load())/1024)
	return err
}

func (t *trial) restarting(ctx context.Context) error {
	log.Print("  Restarting")
	if err := t.restart(ctx); err != nil {
		return err
	}
	began := time.Now()
	if err := t.operator.awaitPasses(ctx, t.releases); err != nil {
		return err
	}
	t.operator.drain(ctx)
	t.figures[restartTime] = time.Since(began).Seconds()
	var err error
	t.figures[restartRequests], t.figures[restartWrites], err = t.spent(ctx, settle)
	return errors.Join(err, t.verify(ctx, "v2"))
}

// restart counts the requests afresh, from the start of the new process.
func (t *trial) restart(ctx context.Context) error {
	if err := errors.Join(t.peaking(ctx), t.operator.Kill()); err != nil {
		return err
	}
	if _, _, err := t.spent(ctx, settle); err != nil {
		return err
	}
	return t.startOperator(ctx)
}
