// Command bench measures the operator beside the SDK's helm-operator, its own last release,
// and the floor: the same writes with no controller. Each is a whole process, on a
// control plane of its own. It reads /proc, and so runs on Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// clients is how many requests the workload and the floor make at once.
const clients = 8

var allParts = []string{"ours", "stock", "floor", "previous", "webapp", "scale", "secrets", "workers", "growth"}

type options struct {
	releases, secrets int
	workers           int
	runs, fewRuns     int
	idle              time.Duration
	parts             []string
	chart, profile    string
}

func (o options) has(part string) bool { return slices.Contains(o.parts, part) }

func main() {
	var o options
	flag.IntVar(&o.releases, "releases", 200, "number of releases; the part named scale has ten times as many")
	flag.IntVar(&o.secrets, "secrets", 3000, "number of unrelated Secrets, of 10 KiB each")
	flag.IntVar(&o.workers, "workers", clients, "workers of each operator, except in the part named workers")
	flag.IntVar(&o.runs, "runs", 5, "runs of the parts ours, floor and previous")
	flag.IntVar(&o.fewRuns, "few-runs", 3, "runs of the other parts, which take minutes each")
	flag.DurationVar(&o.idle, "idle", time.Minute, "how long to watch an idle operator")
	flag.StringVar(&o.chart, "chart", "", "write a chart of the comparison to this SVG file")
	flag.StringVar(&o.profile, "pprof", "", "serve our operator's profiles on this address")
	parts := flag.String("parts", strings.Join(allParts, ","), "what to measure")
	floorOf := flag.String("as-floor", "", "be the floor's process, with this kubeconfig")
	flag.Parse()
	o.parts = strings.Split(*parts, ",")
	log.SetFlags(log.Ltime)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *floorOf != "" {
		err = writeFloor(ctx, *floorOf, o.releases)
	} else {
		err = run(ctx, o)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) error {
	for _, part := range o.parts {
		if !slices.Contains(allParts, part) {
			return fmt.Errorf("-parts names %q, which is none of %s", part, strings.Join(allParts, ", "))
		}
	}
	if err := compare(ctx, o); err != nil {
		return err
	}
	for _, extra := range []struct {
		name string
		run  func(context.Context, options) error
	}{{"webapp", measureWebApps}, {"scale", measureScale}, {"secrets", measureSecrets}, {"workers", measureWorkers}, {"growth", measureGrowth}} {
		if !o.has(extra.name) {
			continue
		}
		log.Printf("Part: %s", extra.name)
		if err := extra.run(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", extra.name, err)
		}
	}
	return nil
}
