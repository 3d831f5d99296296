package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"example.com/webapp-operator/test/cluster"
)

// On loopback a worker never waits for the network, so a few are as good as many.
// A round trip of this length stands for a control plane in another zone, with disks.
const roundTrip = 10 * time.Millisecond

var distantInstallTime = fmt.Sprintf("Install all, %s away (s)", roundTrip)

func measureWorkers(ctx context.Context, o options) error {
	var results table
	for range o.fewRuns {
		for _, o.workers = range []int{2, 4, 8, 16, 32} {
			log.Printf("  %d workers", o.workers)
			near, far := newTrial(o), newTrial(o)
			err := inArena(ctx, o.secrets, cluster.Options{}, func(a *arena) (err error) {
				near.arena, far.arena = a, a
				if err := near.through(ctx, near.installing, near.peaking, near.removing); err != nil {
					return err
				}
				ctx, stop := context.WithCancel(ctx)
				defer stop()
				if err := a.addDistance(ctx, roundTrip); err != nil {
					return err
				}
				return far.through(ctx, far.installing)
			})
			if err != nil {
				return err
			}
			near.figures[distantInstallTime] = far.figures[installTime]
			results.add(fmt.Sprintf("%d workers", o.workers), near.figures)
		}
	}
	results.print(installTime, distantInstallTime, peakMemory)
	return nil
}
