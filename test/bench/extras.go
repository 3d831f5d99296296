package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// These parts measure our operator alone.

var webApps = schema.GroupVersionResource{Group: "myapp.example.com", Version: "v1", Resource: "webapps"}

func measureWebApps(ctx context.Context, o options) error {
	var results table
	for range o.fewRuns {
		t := newTrial(o)
		err := inArena(ctx, 0, true, func(a *arena) error {
			t.arena = a
			return t.webApps(ctx)
		})
		if err != nil {
			return err
		}
		results.add(fmt.Sprintf("%d WebApps, up to Running", o.releases), t.figures)
	}
	results.print(rows...)
	return nil
}

func (t *trial) webApps(ctx context.Context) (err error) {
	if err := t.define(ctx, "config/crd/bases/myapp.example.com_webapps.yaml", webApps); err != nil {
		return err
	}
	if err := t.startOperator(ctx, ""); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.operator.Kill()) }()
	if _, _, err := t.spent(ctx, 0); err != nil {
		return err
	}
	cpu := t.operator.cpu()
	took, err := t.timeUntil(ctx, webApps, t.releases, func(obj *unstructured.Unstructured) bool {
		phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase")
		return phase == "Running"
	}, func() error {
		return t.createAll(ctx, webApps, "WebApp", t.releases, map[string]any{"image": "nginx:1.27"})
	})
	if err != nil {
		return err
	}
	t.figures[installTime], t.figures[installCPU] = took.Seconds(), t.cpuEach(cpu)
	if t.figures[installRequests], _, err = t.spent(ctx, settle); err != nil {
		return err
	}
	return t.peaking(ctx)
}

const (
	editAfterRestart = "One edit, during the re-check after a restart (s)"
	leftToCheck      = "Releases then still to check"
	leftToUpgrade    = "Releases then still to upgrade"
	recheckTime      = "That re-check (s)"
	editInNewChart   = "One edit, during the upgrade to a new chart (s)"
	newChartTime     = "That upgrade (s)"
)

func measureScale(ctx context.Context, o options) error {
	var results table
	for range o.fewRuns {
		for _, releases := range []int{o.releases, 10 * o.releases} {
			t := newTrial(o)
			t.releases = releases
			err := inArena(ctx, o.secrets, false, func(a *arena) error {
				t.arena = a
				return t.through(ctx, t.installing, t.upgrading, t.idling, t.peaking, t.editingAfterRestart, t.peaking, t.editingInNewChart, t.peaking)
			})
			if err != nil {
				return err
			}
			results.add(fmt.Sprintf("%d releases", releases), t.figures)
		}
	}
	results.print(slices.Concat(rows, []string{editAfterRestart, leftToCheck, recheckTime, editInNewChart, leftToUpgrade, newChartTime})...)
	small, large := results.runs[results.titles[0]], results.runs[results.titles[1]]
	growth := func(row string) string { return ratio(samplesOf(large, row), samplesOf(small, row)) }
	fmt.Printf("\nTen times the releases take %s times as long to install, and %s times as long to upgrade.\n", growth(installTime), growth(upgradeTime))
	return nil
}

func (t *trial) editingAfterRestart(ctx context.Context) (err error) {
	t.figures[editAfterRestart], t.figures[leftToCheck], t.figures[recheckTime], err = t.editDuringBacklog(ctx, chartDir(), "v3", func() error {
		return t.operator.awaitPasses(ctx, t.releases)
	})
	return err
}

func (t *trial) editingInNewChart(ctx context.Context) (err error) {
	newChart := t.Path("new-chart")
	if err := os.CopyFS(newChart, os.DirFS(chartDir())); err != nil {
		return err
	}
	t.chartVersion = "2.0.0" // It is in a label of all five objects.
	if err := os.WriteFile(filepath.Join(newChart, "Chart.yaml"), []byte("{apiVersion: v2, name: bench, version: "+t.chartVersion+"}"), 0o600); err != nil {
		return err
	}
	t.figures[editInNewChart], t.figures[leftToUpgrade], t.figures[newChartTime], err = t.editDuringBacklog(ctx, newChart, "v4", func() error {
		return until(ctx, func() (bool, error) {
			return t.operator.metric("helm_operator_actions_total", `result="success"`) >= float64(t.releases), nil
		})
	})
	return err
}

// editDuringBacklog restarts the operator, and edits one resource as soon as it is at work.
func (t *trial) editDuringBacklog(ctx context.Context, chart, version string, awaitBacklog func() error) (edit, left, backlog float64, err error) {
	log.Print("  Editing during a backlog")
	if err := errors.Join(t.operator.Kill(), t.startOperator(ctx, chart)); err != nil {
		return 0, 0, 0, err
	}
	began := time.Now()
	if err := t.operator.awaitPasses(ctx, 1); err != nil {
		return 0, 0, 0, err
	}
	took, err := t.upgradeOne(ctx, t.releases-1, version)
	if err != nil {
		return 0, 0, 0, err
	}
	left = t.operator.metric("workqueue_depth")
	if err := awaitBacklog(); err != nil {
		return 0, 0, 0, err
	}
	backlog = time.Since(began).Seconds()
	_, err = t.upgradeOne(ctx, t.releases-1, "v2")
	return took.Seconds(), left, backlog, errors.Join(err, t.verify(ctx, "v2"))
}

// measureSecrets installs beside the usual number of unrelated Secrets and ten times that, without a lookup of a Secret and with one.
func measureSecrets(ctx context.Context, o options) error {
	var results table
	for _, secrets := range []int{o.secrets, 10 * o.secrets} {
		log.Printf("  Adding %d Secrets", secrets)
		err := inArena(ctx, secrets, false, func(a *arena) error {
			for _, lookup := range slices.Repeat([]bool{false, true}, o.fewRuns) {
				t := newTrial(o)
				t.arena, t.lookup = a, lookup
				if err := t.through(ctx, t.installing, t.peaking, t.removing); err != nil {
					return err
				}
				results.add(fmt.Sprintf("%d Secrets, lookup: %t", secrets, lookup), t.figures)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	results.print(rows...)
	return nil
}

func (t *trial) removing(ctx context.Context) error {
	api := t.dynamic.Resource(benches).Namespace(namespace)
	if err := api.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	return until(ctx, func() (bool, error) {
		left, err := api.List(ctx, metav1.ListOptions{Limit: 1})
		return err == nil && len(left.Items) == 0, err
	})
}
