package main

import (
	"context"
	"errors"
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

const (
	ownProgram = "helm-operator"
	// scrapeRest is how many times as long as a scrape took the next one waits.
	scrapeRest = 8
)

// operator is a running process: ours, the SDK's or Flux's.
type operator struct {
	*cluster.Process
	pid        string
	metrics    string
	nextScrape time.Time
	// These are in KiB.
	childrenPeak, anonymousPeak atomic.Int64
}

func chartDir() string { return filepath.Join(cluster.Root(), "test/bench/chart") }

// start runs an operator, which is told by metricsFlag where to serve its metrics.
func (a *arena) start(ctx context.Context, program, metricsFlag string, env []string, args ...string) (_ *operator, err error) {
	if !filepath.IsAbs(program) {
		if program, err = cluster.Program(program); err != nil {
			return nil, err
		}
	}
	if program, err = a.unpack(program); err != nil {
		return nil, err
	}
	port, err := cluster.FreePort()
	if err != nil {
		return nil, err
	}
	o := &operator{metrics: "127.0.0.1:" + strconv.Itoa(port)}
	cmd := exec.Command(program, append(args, metricsFlag, o.metrics)...)
	cmd.Dir, cmd.Env = a.Path("."), append([]string{"KUBECONFIG=" + a.kubeconfig, "HOME=" + a.Path(".")}, env...)
	if o.Process, err = cluster.StartProcess(cmd, a.Path("operator.log")); err != nil {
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

// unpack returns a copy of a program, as the unpacking of an image makes one. How much of a binary the kernel maps at
// each fault depends on how it was written: straight from the linker, the same one shows 10 MiB more as resident.
func (a *arena) unpack(program string) (string, error) {
	unpacked := a.Path(filepath.Base(program))
	if _, err := os.Stat(unpacked); err == nil {
		return unpacked, nil
	}
	return unpacked, exec.Command("cp", program, unpacked).Run()
}

// metric sums the series of a metric. It is zero if the operator does not answer.
func (o *operator) metric(name string, label ...string) (total float64) {
	// The page has a line for each resource, and fetching it must not become the operator's main work.
	time.Sleep(time.Until(o.nextScrape))
	defer func(began time.Time) { o.nextScrape = time.Now().Add(scrapeRest * time.Since(began)) }(time.Now())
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
