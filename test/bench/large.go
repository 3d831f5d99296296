package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/test/cluster"
)

// largeChart is a public chart, with a value that changes one of its objects.
type largeChart struct {
	name string
	// path leads to the value, which format makes of a number.
	path, format string
}

var largeCharts = []largeChart{
	{"kube-prometheus-stack", "prometheus.prometheusSpec.retention", "%dd"},
	{"argo-cd", "server.resources.requests.cpu", "%dm"},
}

// Both charts run Jobs in each upgrade, which takes Kubernetes the same time whoever starts them. So they are measured both ways.
const (
	withHooks    = "Change one value (s)"
	withoutHooks = "The same, without hooks (s)"

	changes = 3
	// pause outlasts the operator's idle render process, so that each change starts a new one as a lone edit does.
	pause = 5 * time.Second
)

// values returns those of a version such as v2.
func (c largeChart) values(version string) map[string]any {
	number, _ := strconv.Atoi(strings.TrimPrefix(version, "v")) // The benchmark names the versions.
	values := map[string]any{}
	_ = unstructured.SetNestedField(values, fmt.Sprintf(c.format, 10+number), strings.Split(c.path, ".")...) // Nothing is in the way.
	return values
}

// measureLargeCharts changes one value of each chart, by the operator and by the helm CLI, each on a control plane of its own.
func measureLargeCharts(ctx context.Context, o options) error {
	o.releases = 1
	for _, large := range largeCharts {
		archives, _ := filepath.Glob(filepath.Join(o.charts, large.name+"*.tgz")) // A pattern that is wrong finds none.
		if len(archives) != 1 {
			return fmt.Errorf("%s has %d archives of %s, and needs one", o.charts, len(archives), large.name)
		}
		archive, err := filepath.Abs(archives[0])
		if err != nil {
			return err
		}
		ours, helm := large.name+", ours", large.name+", helm upgrade"
		var results table
		for range o.fewRuns {
			for title, run := range map[string]func(*trial, context.Context, largeChart, string) error{ours: (*trial).changingLarge, helm: (*trial).changingByHelm} {
				log.Print(title)
				t := newTrial(o)
				if err := inArena(ctx, 0, cluster.Options{Addons: true}, func(a *arena) error {
					t.arena = a
					return run(t, ctx, large, archive)
				}); err != nil {
					return err
				}
				results.add(title, t.figures)
			}
		}
		results.titles = []string{helm, ours}
		results.print(withHooks, withoutHooks, peakMemory)
		speed := func(row string) string {
			return ratio(samplesOf(results.runs[helm], row), samplesOf(results.runs[ours], row))
		}
		fmt.Printf("\nOurs is %s times as fast, and %s times without hooks.\n", speed(withHooks), speed(withoutHooks))
	}
	return nil
}

// timeChanges notes the median of several changes with hooks, and of as many without.
func (t *trial) timeChanges(ctx context.Context, change func(version string) (time.Duration, error), disableHooks func() error) error {
	revision := 1
	for _, row := range []string{withHooks, withoutHooks} {
		if row == withoutHooks {
			if err := disableHooks(); err != nil {
				return err
			}
		}
		var samples []float64
		for range changes {
			if _, _, err := t.spent(ctx, pause); err != nil {
				return err
			}
			revision++
			took, err := change(fmt.Sprint("v", revision))
			if err != nil {
				return err
			}
			samples = append(samples, took.Seconds())
		}
		t.figures[row] = median(samples)
	}
	return nil
}

func (t *trial) changingLarge(ctx context.Context, large largeChart, archive string) error {
	t.watch, t.spec = withChart(archive), large.values
	t.hasShipped = func(obj *unstructured.Unstructured, version string) bool {
		revision, _, _ := unstructured.NestedInt64(obj.Object, "status", "deployedRelease", "revision")
		return isObserved(obj) && fmt.Sprint("v", revision) == version
	}
	return t.through(ctx, func(ctx context.Context) error {
		if _, err := t.install(ctx); err != nil {
			return err
		}
		return t.timeChanges(ctx, func(version string) (time.Duration, error) {
			return t.ship(ctx, version, func() error { return t.editAll(ctx, version) })
		}, func() error {
			return t.patch(ctx, t.resource, nameOf(0), "metadata", map[string]any{"annotations": map[string]string{annotation.UpgradeDisableHooks: "true"}})
		})
	}, t.peaking)
}

func (t *trial) changingByHelm(ctx context.Context, large largeChart, archive string) error {
	helm, err := cluster.Program("helm")
	if err != nil {
		return err
	}
	hooks := true
	upgrade := func(version string) (time.Duration, error) {
		values, _ := json.Marshal(large.values(version)) // Strings always encode.
		// The operator has no limit on its rate of requests either.
		cmd := exec.CommandContext(ctx, helm, "upgrade", "--install", nameOf(0), archive, "--values=-", "--qps=-1", "--no-hooks="+strconv.FormatBool(!hooks))
		cmd.Env, cmd.Stdin = []string{"KUBECONFIG=" + t.kubeconfig, "HOME=" + t.Path(".")}, strings.NewReader(string(values))
		began := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("helm upgrade: %w: %s", err, out)
		}
		return time.Since(began), nil
	}
	if _, err := upgrade("v1"); err != nil {
		return err
	}
	return t.timeChanges(ctx, upgrade, func() error {
		hooks = false
		return nil
	})
}
