package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/go-logr/logr"

	fleetv1 "example.com/webapp-operator/api/v1"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/kinds/rollout"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/controller"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/impact"
	"example.com/webapp-operator/internal/resource/plan"
)

// planner runs the dry run of one attempt beside the loop. It writes nothing, so after a restart it just starts again.
type planner struct {
	cluster controller.Cluster
	options controller.Options
	wake    func()
	running *planRun
	// retry is the runs for the same attempt that have failed.
	retry plan.Retry
}

type planRun struct {
	attempt int
	target  rollout.Chart
	cancel  context.CancelFunc
	// hasFailed is set in place of err, once that has been counted.
	hasFailed bool

	// The rest is set before done is closed.
	done     chan struct{}
	counts   fleetv1.Plan
	refusals map[rollout.ID]string
	blocked  string
	err      error
}

func (r *planRun) isFor(attempt rollout.Attempt) bool {
	return r != nil && r.attempt == attempt.Number && r.target == attempt.Target
}

func (r *planRun) isDone() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// start starts the attempt's dry run, unless it is under way or backing off. It returns the failures so far.
func (p *planner) start(ctx context.Context, ledger rollout.Ledger, target *watches.Watch, view memberView) plan.Retry {
	now := p.cluster.Clock.Now()
	switch last := p.running; {
	case !last.isFor(ledger.Attempt):
		p.cancel()
	case !last.isDone():
		return p.retry
	case last.err != nil:
		p.retry, last.err, last.hasFailed = p.retry.After(status.ProblemOf(last.err), now), nil, true
		logr.FromContextOrDiscard(ctx).Error(p.retry.Problem, "Cannot plan the rollout", "version", last.target.Version, "failures", p.retry.Failures)
		return p.retry
	case !last.hasFailed || now.Before(p.retry.At):
		return p.retry
	}
	run := &planRun{attempt: ledger.Attempt.Number, target: ledger.Attempt.Target, done: make(chan struct{})}
	ctx, run.cancel = context.WithCancel(ctx)
	p.running = run
	go func() {
		defer p.wake()
		defer close(run.done)
		defer run.cancel()
		run.err = cmp.Or(p.try(ctx, run, target, rollout.IsOlder(run.target, ledger.Definer), view), ctx.Err())
	}()
	return p.retry
}

func (p *planner) try(ctx context.Context, run *planRun, target *watches.Watch, keepCRDs bool, view memberView) error {
	cluster := p.cluster
	if target.DefineCRD && !keepCRDs {
		if _, err := cluster.CRDs.DefineKind(ctx, target, cluster.APIs.Snapshot(), true); crd.IsLeftAlone(err) {
			run.blocked = err.Error()
		} else if err != nil {
			return err
		}
	}
	trial := &impact.Trial{
		Resolver: desired.Resolver{Watch: target, HomeNamespace: p.options.HomeNamespace(), Renderers: cluster.Renderers, Schemas: cluster.Schemas},
		Records:  record.Reader{Core: cluster.Core}, CRDs: cluster.CRDs, KeepCRDs: keepCRDs,
		Objects: child.Client{Source: cluster.Source.Limited(target.RenderLimits.Lookups()), APIs: cluster.APIs},
	}
	// The namespaces of other shards would each take watches of their own.
	own := p.options.Namespaces
	if len(own) == 0 || !slices.ContainsFunc(view.resources, func(resource *mirror.Object) bool { return !slices.Contains(own, resource.Namespace) }) {
		trial.UseMirrors(ctx, cluster.Source, len(own) == 0)
	}
	impacts := trial.Run(ctx, view.resources)
	run.counts, run.refusals = impact.Count(impacts), map[rollout.ID]string{}
	for _, each := range impacts {
		if each.Outcome == impact.Refused {
			run.refusals[rollout.IDOf(each.Resource.UID)] = each.Cause
		}
	}
	// If not even a healthy resource could be tried, the trouble is the cluster's, and the plan says nothing.
	if int(run.counts.Unknown) == len(impacts) {
		if i := slices.IndexFunc(view.members, func(m rollout.Member) bool { return m.State == rollout.Healthy }); i >= 0 {
			return errors.New(impacts[i].Cause)
		}
	}
	return nil
}

// collect puts the result into the ledger, if it is there and the ledger waits for it.
func (p *planner) collect(ledger *rollout.Ledger, members []rollout.Member) {
	if run := p.running; run.isFor(ledger.Attempt) && ledger.Attempt.Plan == nil && run.isDone() && run.err == nil && !run.hasFailed {
		ledger.Planned(run.counts, members, run.refusals, run.blocked)
	}
}

func (p *planner) cancel() {
	if p.running != nil {
		p.running.cancel()
		p.running, p.retry = nil, plan.Retry{}
	}
}
