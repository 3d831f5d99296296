package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "example.com/webapp-operator/api/v1"
	"example.com/webapp-operator/test/cluster"
)

const (
	editAfterRestart = "One edit, during that check (s)"
	planTime         = "Plan a new chart (s)"
	planRequests     = "Requests per release in the plan"
	rolloutTime      = "Roll it out (s)"
	rolloutRequests  = "Requests per release in the rollout"
	editInRollout    = "One edit, during the rollout (s)"

	// fleetName is that of the kind's default Fleet.
	fleetName = "bench"
)

// measureScale takes a Fleet through its life, at two sizes.
func measureScale(ctx context.Context, o options) error {
	var results table
	for range o.scaleRuns {
		for _, o.releases = range []int{o.scale / 10, o.scale} {
			t := newTrial(o)
			err := inArena(ctx, o.secrets, cluster.Options{}, func(a *arena) error {
				t.arena = a
				return t.underFleet(ctx, func(r *repository) error {
					rollingOut := func(ctx context.Context) error { return t.rollingOut(ctx, r) }
					return t.through(ctx, t.installing, t.upgrading, t.idling, t.restarting, t.editingAfterRestart, rollingOut, t.peaking)
				})
			})
			if err != nil {
				return err
			}
			results.add(fmt.Sprintf("%d releases", o.releases), t.figures)
		}
	}
	results.print(slices.Concat(rows, []string{editAfterRestart, planTime, planRequests, rolloutTime, rolloutRequests, editInRollout})...)
	small, large := results.runs[results.titles[0]], results.runs[results.titles[1]]
	growth := func(row string) string { return ratio(samplesOf(large, row), samplesOf(small, row)) }
	share := func(runs []figures) string { return ratio(samplesOf(runs, planTime), samplesOf(runs, rolloutTime)) }
	fmt.Printf("\nTen times the releases take %s times as long to install, %s to upgrade and %s to roll out to. The plan takes %s and %s of the rollout's time.\n",
		growth(installTime), growth(upgradeTime), growth(rolloutTime), share(small), share(large))
	return nil
}

// editingAfterRestart restarts the operator, and edits one resource as soon as it is at work.
func (t *trial) editingAfterRestart(ctx context.Context) (err error) {
	log.Print("  Editing after a restart")
	if err := t.restart(ctx); err != nil {
		return err
	}
	if err := t.operator.awaitPasses(ctx, 1); err != nil {
		return err
	}
	if t.figures[editAfterRestart], err = t.editAndRevert(ctx); err != nil {
		return err
	}
	err = t.operator.awaitPasses(ctx, t.releases)
	t.operator.drain(ctx)
	return err
}

// editAndRevert returns the seconds that an edit of the last resource takes.
func (t *trial) editAndRevert(ctx context.Context) (float64, error) {
	took, err := t.upgradeOne(ctx, t.releases-1, "v3")
	if err == nil {
		_, err = t.upgradeOne(ctx, t.releases-1, "v2")
	}
	return took.Seconds(), err
}

// rollingOut publishes a chart that changes all five objects of every release.
func (t *trial) rollingOut(ctx context.Context, r *repository) (err error) {
	log.Print("  Planning")
	t.chartVersion = "2.0.0"
	if _, _, err := t.spent(ctx, settle); err != nil {
		return err
	}
	began := time.Now() // The plan's time so includes up to a second in which the operator has not yet asked for the chart.
	if err := r.publish(t.chartVersion); err != nil {
		return err
	}
	planned, err := t.awaitFleet(ctx, fleetv1.AwaitingApproval)
	if err != nil {
		return err
	}
	if int(planned.Plan.Changed) != t.releases {
		return fmt.Errorf("the plan is %+v, want %d changed", *planned.Plan, t.releases)
	}
	t.figures[planTime] = time.Since(began).Seconds()
	if t.figures[planRequests], _, err = t.spent(ctx, settle); err != nil {
		return err
	}
	return t.approving(ctx, planned.Target.Digest)
}

func (t *trial) approving(ctx context.Context, digest string) (err error) {
	log.Print("  Rolling out")
	began, approval := time.Now(), fmt.Appendf(nil, `{"spec":{"approved":%q}}`, digest)
	if _, err := t.dynamic.Resource(fleetv1.FleetResource).Namespace(home).Patch(ctx, fleetName, types.MergePatchType, approval, metav1.PatchOptions{}); err != nil {
		return err
	}
	if _, err := t.awaitFleet(ctx, fleetv1.Rolling); err != nil {
		return err
	}
	if t.figures[editInRollout], err = t.editAndRevert(ctx); err != nil {
		return err
	}
	if _, err := t.awaitFleet(ctx, fleetv1.Current); err != nil {
		return err
	}
	t.figures[rolloutTime] = time.Since(began).Seconds()
	t.figures[rolloutRequests], _, err = t.spent(ctx, settle)
	return errors.Join(err, t.verify(ctx, "v2"))
}

// awaitFleet returns the Fleet's status once it has a phase.
func (t *trial) awaitFleet(ctx context.Context, want fleetv1.Phase) (fleetv1.FleetStatus, error) {
	var fleet fleetv1.Fleet
	err := until(ctx, func() (bool, error) {
		found, err := t.dynamic.Resource(fleetv1.FleetResource).Namespace(home).Get(ctx, fleetName, metav1.GetOptions{})
		if err == nil {
			fleet = fleetv1.Fleet{}
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, &fleet)
		}
		if phase := fleet.Status.Phase; phase == fleetv1.Halted || phase == fleetv1.Undoing {
			shown, _ := json.Marshal(fleet.Status) // It was decoded from JSON.
			err = fmt.Errorf("the rollout has failed: %s", shown)
		}
		return fleet.Status.Phase == want, err
	})
	return fleet.Status, err
}
