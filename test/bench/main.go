// Command bench measures the operator beside the SDK's helm-operator, Flux's helm-controller, its own last release,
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

var allParts = []string{"ours", "stock", "floor", "flux", "previous", "features", "scale", "large", "secrets", "workers", "growth"}

type options struct {
	releases, secrets int
	workers           int
	runs, fewRuns     int
	idle              time.Duration
	parts             []string
	chart, profile    string
	// scale is the releases of the part of that name, and scaleRuns its runs.
	scale, scaleRuns int
	// flux is a binary, and charts a folder. The parts that need them are left out without them.
	flux, charts string
}

func (o options) has(part string) bool { return slices.Contains(o.parts, part) }

// missingFlag returns the flag that a part cannot run without, or "".
func (o options) missingFlag(part string) string {
	switch {
	case part == "flux" && o.flux == "":
		return "-flux"
	case part == "large" && o.charts == "":
		return "-charts"
	}
	return ""
}

func main() {
	var o options
	flag.IntVar(&o.releases, "releases", 200, "number of releases")
	flag.IntVar(&o.scale, "scale", 10000, "number of releases in the part named scale, which is compared with a tenth of them")
	flag.IntVar(&o.scaleRuns, "scale-runs", 1, "runs of that part")
	flag.StringVar(&o.flux, "flux", "", "binary of Flux's helm-controller, for the part named flux")
	flag.StringVar(&o.charts, "charts", "", "folder with kube-prometheus-stack*.tgz and argo-cd*.tgz, for the part named large")
	flag.IntVar(&o.secrets, "secrets", 3000, "number of unrelated Secrets, of 10 KiB each")
	flag.IntVar(&o.workers, "workers", clients, "workers of each operator, except in the part named workers")
	flag.IntVar(&o.runs, "runs", 5, "runs of the parts ours, floor and previous")
	flag.IntVar(&o.fewRuns, "few-runs", 3, "runs of the other parts, which take minutes each")
	flag.DurationVar(&o.idle, "idle", time.Minute, "how long to watch an idle operator")
	flag.StringVar(&o.chart, "chart", "", "write a chart of the comparison to this SVG file")
	flag.StringVar(&o.profile, "pprof", "", "serve our operator's profiles on this address")
	parts := flag.String("parts", "", "what to measure, of "+strings.Join(allParts, ",")+" (default all that the other flags allow)")
	floorOf := flag.String("as-floor", "", "be the floor's process, with this kubeconfig; the argument is the version to write")
	flag.Parse()
	if o.parts = strings.Split(*parts, ","); *parts == "" {
		o.parts = slices.DeleteFunc(slices.Clone(allParts), func(part string) bool { return o.missingFlag(part) != "" })
	}
	log.SetFlags(log.Ltime)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *floorOf != "" {
		err = writeFloor(ctx, *floorOf, flag.Arg(0))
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
		if flag := o.missingFlag(part); flag != "" {
			return fmt.Errorf("the part %s needs %s", part, flag)
		}
	}
	if err := compare(ctx, o); err != nil {
		return err
	}
	for _, extra := range []struct {
		name string
		run  func(context.Context, options) error
	}{
		{"features", measureFeatures}, {"scale", measureScale}, {"large", measureLargeCharts},
		{"secrets", measureSecrets}, {"workers", measureWorkers}, {"growth", measureGrowth},
	} {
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
