package controller

import (
	"cmp"
	"context"
	"errors"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release"
)

// report derives the status from the pass, and writes it if it has changed.
func (p *pass) report(ctx context.Context) error {
	f := p.facts
	if f.deleting && !f.hasFinalizer && !f.cleanedUp {
		return nil
	}
	found := status.Facts{
		Generation: p.resource.Generation, Now: p.now, Paused: f.paused,
		Workload: p.health.Primary.Status, Available: p.health.Serving,
		LastHealthyRevision: p.memory.lastHealthy, Uninstalled: f.cleanedUp && !f.orphan,
	}
	if deployed := p.memory.deployed; deployed != nil && p.history.Deployed() != nil {
		found.Release = &status.Release{Name: p.owner.Release.Name, Revision: deployed.Number, Manifest: deployed.Manifest}
		note := p.history.Deployed().Note
		found.Upgraded = deployed.Number > 1 && (note == nil || note.Action != release.Install)
	}
	if f.deleting {
		found.Problem, found.ReleaseError = p.deletionProblem()
	} else if found.Problem, found.ReleaseError = p.releaseProblem(); found.Problem == nil {
		found.Problem = p.childProblem()
	}
	if p.driftProblem != nil && p.driftProblem.Stalled {
		found.Irreconcilable = p.driftProblem.Message
	} else if failed := cmp.Or(p.memory.setbacks[stepMark], p.memory.setbacks[stepTidy]); failed != nil {
		found.Irreconcilable = failed.problem.Message
	} else if p.lookupError != nil {
		found.Irreconcilable = p.lookupError.Error()
	}
	return p.writeStatus(ctx, status.Derive(found, p.memory.status))
}

// reportUnobservable says that the state of the release is not known, and returns the cause.
func (p *pass) reportUnobservable(ctx context.Context, cause error) error {
	if errors.Is(cause, release.ErrStale) || ctx.Err() != nil {
		return cause
	}
	previous, problem := p.memory.status, status.ProblemOf(cause)
	// This often fails for the same cause, which is the one worth telling.
	_ = p.writeStatus(ctx, status.Derive(status.Facts{
		Generation: p.resource.Generation, Now: p.now, Paused: p.controls.Paused, Problem: problem, Irreconcilable: problem.Message,
		Workload: previous.Workload, Available: previous.ReadyReplicas > 0,
		Release: previous.DeployedRelease, LastHealthyRevision: p.memory.lastHealthy,
	}, previous))
	return cause
}

func (p *pass) deletionProblem() (problem *status.Problem, releaseError string) {
	setbacks := p.memory.setbacks
	if failed := cmp.Or(setbacks[stepUninstall], setbacks[stepOrphan], setbacks[stepUnlock], setbacks[stepLetGo]); failed != nil && p.hookProblem == nil {
		return status.Failing(status.UninstallFailed, "%s", failed.problem.Message), status.UninstallError
	}
	if p.facts.lockedByOther {
		return p.busy(), ""
	}
	return cmp.Or(p.hookProblem, status.Waiting(status.Uninstalling, "The resource is being deleted")), ""
}

// releaseProblem returns why this generation is not the deployed one. That outranks anything the children say.
func (p *pass) releaseProblem() (problem *status.Problem, releaseError string) {
	f := p.facts
	releaseError = status.UpgradeError
	if p.history.NextAction() == release.Install || f.ownership != release.Ours {
		releaseError = status.InstallError
	}
	switch failure := p.failure(); {
	case p.refusal != nil:
		return p.refusal, ""
	case f.ownership == release.Predecessor:
		return status.Waiting(status.ReleaseBusy, "Waiting for the release of an earlier %s of this name to be removed", p.watch.GVK.Kind), ""
	case f.ownership == release.Foreign && (!f.adopt || !f.lockedByOther):
		return cmp.Or(failure, p.foreignRelease()), releaseError
	case f.lockedByOther:
		return p.busy(), ""
	case p.hookProblem != nil:
		return p.withServing(p.hookProblem), ""
	case failure != nil:
		return failure, releaseError
	case !f.outdated && !f.unfinished:
		return nil, ""
	case p.churning:
		return status.Waiting(status.Progressing, "What the chart looks up keeps changing, so upgrades are backing off"), ""
	case f.paused:
		return status.Waiting(status.Paused, "The release is not up to date, and will not be while %s is set", annotation.Paused), ""
	}
	return status.Waiting(status.Progressing, "The release is being deployed"), ""
}

// failure returns why the newest attempt at the present inputs failed, if it did.
func (p *pass) failure() *status.Problem {
	setbacks := p.memory.setbacks
	var failure *status.Problem
	if failed := cmp.Or(setbacks[stepAdopt], setbacks[stepUnlock], setbacks[stepDeploy]); failed != nil {
		failure = failed.problem
	} else if note := p.history.LatestNote(); note != nil && p.facts.ownership == release.Ours && !p.facts.outdated && !p.facts.superseded {
		failure = note.Failure
	}
	if undoing := setbacks[stepRollback]; undoing != nil {
		cause := cmp.Or(failure, p.health.Problem, undoing.problem)
		return status.Failing(status.ReleaseFailed, "The rollback failed: %s. Its cause: %s", undoing.problem.Message, cause.Message)
	}
	return failure
}

func (p *pass) foreignRelease() *status.Problem {
	if other := manifest.DescribeOwner(p.history.Latest()); other != "" {
		return status.Failing(status.NameConflict, "Helm release %s already exists and belongs to %s", p.owner.Release.Name, other)
	}
	return status.Failing(status.NameConflict, `Helm release %s already exists and belongs to no resource. To take it over, set the annotation %s to "true"`,
		p.owner.Release.Name, annotation.Adopt)
}

func (p *pass) busy() *status.Problem {
	latest := p.history.Latest()
	return status.Waiting(status.ReleaseBusy, "Someone else is working on the release: revision %d is %s", latest.Revision, latest.Status)
}

func (p *pass) childProblem() *status.Problem {
	problem := p.health.Problem
	switch {
	case p.driftProblem != nil:
		return p.driftProblem
	case problem == nil && p.health.Primary.Stopped:
		return status.Waiting(status.Stopped, "%s is stopped", p.health.Primary.Ref)
	}
	return p.withServing(problem)
}

func (p *pass) withServing(problem *status.Problem) *status.Problem {
	switch {
	case problem == nil || problem.Reason != status.ImagePullFailed:
		return problem
	case p.health.Serving:
		return status.Failing(problem.Reason, "%s. The old pods are still serving", problem.Message)
	}
	return status.Failing(problem.Reason, "%s. No pod is serving", problem.Message)
}
