package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"example.com/webapp-operator/test/cluster"
)

// operator is a running helm-operator, ours or the SDK's.
type operator struct {
	*cluster.Process
	pid     string
	metrics string
	// childrenPeak is in KiB.
	childrenPeak atomic.Int64
}

func chartDir() string { return filepath.Join(cluster.Root(), "test/bench/chart") }

// start serves the Bench kind with a chart or, given none, WebApps.
func (a *arena) start(ctx context.Context, program, chart string, args ...string) (*operator, error) {
	path, err := cluster.Program(program)
	if err != nil {
		return nil, err
	}
	port, err := cluster.FreePort()
	if err != nil {
		return nil, err
	}
	o := &operator{metrics: "127.0.0.1:" + strconv.Itoa(port)}
	args = append([]string{"run", "--metrics-bind-address", o.metrics, "--health-probe-bind-address=0", "--reconcile-period=1m"}, args...)
	if chart != "" {
		watches := fmt.Sprintf("[{group: %s, version: v1, kind: Bench, chart: %q}]", benches.Group, chart)
		if err := os.WriteFile(a.Path("bench-watches.yaml"), []byte(watches), 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--watches-file", a.Path("bench-watches.yaml"))
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = a.Path("."), []string{"KUBECONFIG=" + a.kubeconfig, "HOME=" + a.Path(".")}
	if o.Process, err = cluster.StartProcess(cmd, a.Path(program+".log")); err != nil {
		return nil, err
	}
	o.pid = strconv.Itoa(cmd.Process.Pid)
	go o.sampleChildren()
	return o, o.Await(ctx, func(context.Context) error {
		if o.metric("controller_runtime_max_concurrent_reconciles") == 0 {
			return errors.New("its controller has not started")
		}
		return nil
	})
}

// metric sums the series of a metric. It is zero if the operator does not answer.
func (o *operator) metric(name string, label ...string) (total float64) {
	response, err := http.Get("http://" + o.metrics + "/metrics")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	for line := range strings.Lines(string(page)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name+"{") && strings.Contains(line, strings.Join(label, "")) {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			total += value
		}
	}
	return total
}

// awaitPasses waits until the operator has looked at so many resources.
func (o *operator) awaitPasses(ctx context.Context, count int) error {
	return until(ctx, func() (bool, error) { return o.metric("controller_runtime_reconcile_total") >= float64(count), nil })
}

// drain waits until the queue is empty, so that what one stage set off does not slow the next.
// It gives up after a minute: an operator that re-checks everything each period may never get there.
func (o *operator) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_ = until(ctx, func() (bool, error) { return o.metric("workqueue_depth") == 0, nil })
}
