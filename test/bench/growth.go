package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/webapp-operator/test/cluster"
)

// manyObjects has a hook for every ten objects, and each object looks itself up, as one that keeps a password does.
const manyObjects = `{{ range $i := until %d }}{{ $_ := lookup "v1" "ConfigMap" $.Release.Namespace (print "object-" $i) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: object-{{ $i }}
  {{- if eq (mod $i 10) 9 }}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
  {{- end }}
data:
  image: app:{{ $.Values.version }}
{{ end }}`

// measureGrowth changes every object of one release, in a chart of 200 objects and one of ten times that.
func measureGrowth(ctx context.Context, o options) error {
	var results table
	for range o.fewRuns {
		for _, objects := range []int{200, 2000} {
			t := newTrial(o)
			t.releases = 1
			if err := inArena(ctx, 0, cluster.Options{}, func(a *arena) error {
				t.arena = a
				return t.upgradingMany(ctx, objects)
			}); err != nil {
				return err
			}
			results.add(fmt.Sprintf("%d objects", objects), t.figures)
		}
	}
	results.print(upgradeTime, upgradeCPU)
	return nil
}

func (t *trial) upgradingMany(ctx context.Context, objects int) (err error) {
	chart := t.Path("large-chart")
	t.watch = withChart(chart)
	if err := errors.Join(
		os.MkdirAll(filepath.Join(chart, "templates"), 0o700),
		os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: bench, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(chart, "templates/objects.yaml"), fmt.Appendf(nil, manyObjects, objects), 0o600),
		t.startOperator(ctx),
	); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.operator.Kill()) }()
	if _, err := t.install(ctx); err != nil {
		return err
	}
	if _, _, err := t.spent(ctx, 2*settle); err != nil {
		return err
	}
	cpu := t.operator.cpu()
	took, err := t.upgrade(ctx, "v2")
	if err != nil {
		return err
	}
	// The last pass over a large release comes after a gap, in which the queue looks empty.
	_, _, err = t.spent(ctx, settle)
	t.figures[upgradeTime], t.figures[upgradeCPU] = took.Seconds(), t.cpuEach(cpu)
	return err
}
