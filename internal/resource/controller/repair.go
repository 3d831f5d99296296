package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/drift"
	"example.com/webapp-operator/internal/release/health"
)

const (
	// contestAfter is how many repairs of the same fields, each within calmAfter of the last, mean a fight.
	contestAfter = 5
	calmAfter    = 10 * time.Second
)

// contest keeps the operator from fighting another controller over a field at full speed.
type contest struct {
	fields  string
	manager string
	repairs int
	// until is when the next repair may be made.
	until time.Time
}

func (c *contest) isOn() bool { return c.repairs >= contestAfter }

func (c *contest) record(fields, manager string, now time.Time) {
	if fields != c.fields || now.After(c.until.Add(calmAfter)) {
		*c = contest{fields: fields}
	}
	c.repairs, c.manager, c.until = c.repairs+1, cmp.Or(manager, c.manager), now
	if c.isOn() {
		c.until = now.Add(backoff(c.repairs - contestAfter + 1))
	}
}

func (p *pass) observeDrift(ref manifest.Ref, state *childState) {
	if len(state.drift) == 0 || state.failure != nil && state.failure.isOvertakenBy(p.APIs.Snapshot()) {
		state.failure = nil
	}
	if state.failure != nil {
		p.driftProblem = health.Worse(p.driftProblem, state.failure.problem)
	}
	if c := state.contest; c.isOn() && !p.passed(c.until) {
		p.driftProblem = health.Worse(p.driftProblem, status.Waiting(status.DriftContested,
			"%s keeps being changed by %s, so repairs are backing off: %s. Stop that, or list the fields under driftIgnore in watches.yaml",
			ref, cmp.Or(c.manager, "someone else"), c.fields))
	}
	p.facts.drifted = p.facts.drifted || p.mayRepair(state)
}

func (p *pass) mayRepair(state *childState) bool {
	if len(state.drift) == 0 || state.failure != nil && !p.passed(state.failure.until) {
		return false
	}
	// A fight over one field does not leave the others undefended.
	return p.passed(state.contest.until) || state.contest.fields != listFields(state.drift)
}

func listFields(differences drift.Differences) string {
	const most = 10
	fields := differences.Fields()
	if len(fields) > most {
		fields = append(slices.Clip(fields[:most]), "and more")
	}
	return strings.Join(fields, ", ")
}

// repair puts each drifted child right. One that cannot be repaired does not hold up the others.
func (p *pass) repair(ctx context.Context) error {
	for _, obj := range p.memory.deployed.Objects {
		state := p.memory.children[obj.ID()]
		if !p.mayRepair(state) {
			continue
		}
		outcome, err := p.deployedRelease().Repair(ctx, obj, func() error { return p.confirmAlive(ctx) })
		if errors.Is(err, release.ErrStale) || ctx.Err() != nil {
			return err
		}
		if err != nil {
			problem := status.ProblemOf(err)
			problem.Message = "Cannot repair drift: " + p.memory.deployed.Redact(problem.Message)
			state.failure = state.failure.after(problem, time.Now())
			state.failure.apis = p.APIs.Snapshot()
		} else if err := p.repaired(obj.Ref, state, outcome); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) repaired(ref manifest.Ref, state *childState, outcome drift.Outcome) (err error) {
	state.failure, state.settled, state.verdict = nil, outcome.Settled, verdictKey{}
	// This is all that is known of a child that is not mirrored.
	if state.read, state.hasRead = nil, true; outcome.Live != nil {
		state.read, err = mirror.Trim(outcome.Live, mirror.Whole)
	}
	if len(outcome.Repaired) == 0 {
		return err
	}
	fields := listFields(outcome.Repaired)
	p.metrics.Repaired()
	if state.contest.record(fields, outcome.Manager, time.Now()); !state.contest.isOn() {
		p.event(corev1.EventTypeNormal, "DriftRepaired", "Restored "+ref.String()+": "+fields)
	}
	return err
}

// confirmAlive asks the API server whether the resource is still there and not being deleted.
func (p *pass) confirmAlive(ctx context.Context) error {
	live, err := p.Source.Dynamic.Resource(p.stream.served).Namespace(p.resource.Namespace).Get(ctx, p.resource.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && (live.GetUID() != p.resource.UID || live.GetDeletionTimestamp() != nil) {
		return release.ErrStale
	}
	return err
}
