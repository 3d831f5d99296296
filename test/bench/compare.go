package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/webapp-operator/test/cluster"
)

// compare has the contenders take turns, so that a slow spell of the machine falls on them all.
func compare(ctx context.Context, o options) error {
	runs := map[string]int{"floor": o.runs, "ours": o.runs, "previous": o.runs, "stock": o.fewRuns, "flux": o.fewRuns}
	results := map[string][]figures{}
	for i := range max(o.runs, o.fewRuns) {
		for _, name := range []string{"floor", "ours", "previous", "stock", "flux"} {
			if !o.has(name) || i >= runs[name] {
				continue
			}
			log.Printf("Run %d of %d: %s", i+1, runs[name], name)
			measured, err := measure(ctx, o, name)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			results[name] = append(results[name], measured)
		}
	}
	if len(results) == 0 {
		return nil
	}
	printComparison(o, results)
	if o.chart == "" {
		return nil
	}
	return os.WriteFile(o.chart, drawChart(results), 0o644)
}

func measure(ctx context.Context, o options, contender string) (figures, error) {
	t := newTrial(o)
	switch contender {
	case "stock":
		t.program = "stock-helm-operator"
	case "previous":
		releases, err := cluster.Releases()
		if err != nil {
			return nil, err
		}
		t.program = releases[len(releases)-1].Program()
	}
	return t.figures, inArena(ctx, o.secrets, cluster.Options{}, func(a *arena) error {
		switch t.arena = a; contender {
		case "floor":
			return t.floor(ctx)
		case "flux":
			return t.asFlux(ctx)
		}
		return t.through(ctx, t.installing, t.upgrading, t.idling, t.drifting, t.restarting, t.peaking)
	})
}
