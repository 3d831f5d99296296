package controller

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/drift"
	"example.com/webapp-operator/internal/release/health"
)

// childState is what is known of one object of the deployed revision.
type childState struct {
	// verdict is what health and drift were judged from.
	verdict verdictKey
	health  health.Child
	drift   drift.Differences
	// settled is what the API server will keep different. It is not repaired again.
	settled drift.Differences

	// read is the last answer for a child that is not mirrored.
	read    *mirror.Object
	hasRead bool

	pods    podProbe
	contest contest
	failure *setback
}

type verdictKey struct {
	known       bool
	version     string
	orphan      bool
	autoscalers int64
}

func (p *pass) deployedRelease() drift.Release {
	return drift.Release{Client: p.children, Owner: p.owner, Objects: p.memory.deployed.Objects, Ignore: p.watch.DriftIgnore}
}

func (p *pass) observeChildren(ctx context.Context) error {
	isClean := p.history.IsClean()
	var verdicts []health.Child
	asRendered := isClean
	for _, obj := range p.memory.deployed.Objects {
		state := p.memory.children[obj.ID()]
		if err := p.judge(ctx, obj, state); err != nil {
			return err
		}
		verdicts = append(verdicts, p.diagnose(ctx, state))
		if isClean {
			p.observeDrift(obj.Ref, state)
			asRendered = asRendered && len(state.drift) == 0
		}
	}
	p.health = health.Summarise(p.owner.Release.Name, verdicts)
	if asRendered && p.health.Problem == nil && !p.health.Primary.Stopped {
		p.memory.lastHealthy = p.history.Deployed().Revision
	}
	p.observeDeadline()
	return nil
}

// judge brings a child's health and drift up to date, if it has changed.
func (p *pass) judge(ctx context.Context, obj manifest.Object, state *childState) error {
	live, err := p.liveChild(ctx, obj.Ref, state)
	if err != nil {
		return err
	}
	key := verdictKey{known: true, orphan: p.owner.Orphan}
	if obj.PodTemplate != "" {
		key.autoscalers = p.autoscalerChanges.Load()
	}
	var decoded *unstructured.Unstructured
	if live != nil {
		key.version = live.ResourceVersion
	}
	if key == state.verdict {
		return nil
	}
	if live != nil {
		if decoded, err = live.Unstructured(); err != nil {
			return err
		}
	}
	differences, err := p.deployedRelease().Inspect(obj, decoded)
	if err != nil {
		return err
	}
	state.verdict, state.drift, state.health = key, differences.Without(state.settled), health.Child{}
	if live != nil || !drift.Expires(obj) {
		state.health = health.Assess(obj.Ref, live, decoded)
	}
	return nil
}

// liveChild returns a child from the mirror or, if it is not there to be had, as it was last read.
func (p *pass) liveChild(ctx context.Context, ref manifest.Ref, state *childState) (*mirror.Object, error) {
	stream, err := p.children.Stream(ref)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if stream != nil {
		// Without our label a child is not mirrored, and repair has not or may not put it back.
		unlabelled := state.read != nil && state.read.Labels[annotation.ChartLabel] != p.owner.Chart || p.deployedRelease().Ignores(ref)
		if live := stream.Get(ref.Namespace, ref.Name); live != nil || !unlabelled {
			state.read, state.hasRead = nil, false
			return live, nil
		}
	}
	p.pollLater()
	if p.poll || !state.hasRead {
		if state.read, err = p.children.Read(ctx, ref); err != nil {
			return nil, err
		}
		state.hasRead = true
	}
	return state.read, nil
}

// observeDeadline turns a slow rollout into a failed one, and calls for a rollback if there is one to make.
func (p *pass) observeDeadline() {
	if p.health.Problem == nil {
		return
	}
	deadline, note := p.controls.ProgressDeadline, p.history.Deployed().Note
	if deadline == 0 || note == nil {
		if p.health.GaveUp {
			p.health.Problem = health.Overdue(p.health.Problem)
		}
		return
	}
	// Waiting for a Secret says nothing about the revision, so the time starts again when it comes.
	if p.health.Problem.Reason == status.ConfigMissing || p.memory.status.Ready().Reason == string(status.ConfigMissing) {
		p.memory.configMissed = p.now
	}
	if p.health.Problem.Reason == status.ConfigMissing {
		return
	}
	rolloutIsLate := p.passed(note.Finished.Add(deadline)) && p.passed(p.memory.configMissed.Add(deadline))
	p.facts.overdue = rolloutIsLate && !p.facts.halfApplied && !p.health.Primary.Stopped && p.isGated(note)
	if rolloutIsLate && (p.facts.overdue || p.passed(p.unreadySince().Add(deadline))) {
		p.health.Problem = health.Overdue(p.health.Problem)
	}
}

// isGated reports whether the deployed pod templates have yet to prove themselves, and there are some that have.
func (p *pass) isGated(deployed *release.Note) bool {
	healthy := p.history.Revision(p.memory.lastHealthy)
	isTheWayBack := deployed.Failure != nil && deployed.Failure.Reason == status.RolledBack
	if isTheWayBack || healthy == nil || healthy == p.history.Deployed() || !p.history.IsClean() {
		return false
	}
	return healthy.Note == nil || healthy.Note.PodTemplates != deployed.PodTemplates
}

func (p *pass) unreadySince() time.Time {
	if ready := p.memory.status.Ready(); ready.Status == metav1.ConditionFalse {
		return ready.LastTransitionTime.Time
	}
	return p.now
}

// rollbackCause says why the deployed revision is being undone.
func (p *pass) rollbackCause() *status.Problem {
	return status.Failing(status.RolledBack, "Revision %d was not healthy within %s and was rolled back to revision %d (%s: %s). %s",
		p.history.Deployed().Revision, p.controls.ProgressDeadline, p.memory.lastHealthy, p.health.Problem.Reason, p.health.Problem.Message, release.HowToRetry)
}
