package controller

import (
	"slices"

	"example.com/webapp-operator/internal/release"
)

// step is one thing that a pass can do.
type step string

const (
	stepRest step = "rest"
	// stepAbandon stops the running action where it is. Its record stays locked, as after a crash.
	stepAbandon step = "abandon"
	stepAdopt   step = "adopt"
	stepUnlock  step = "unlock"
	// stepDeploy installs or upgrades, or finds by rendering that neither is needed.
	stepDeploy   step = "deploy"
	stepRollback step = "rollback"
	// stepMark brings the resource's finalizer and inventory up to date.
	stepMark      step = "mark"
	stepRepair    step = "repair"
	stepTidy      step = "tidy"
	stepUninstall step = "uninstall"
	stepOrphan    step = "orphan"
	// stepLetGo removes the finalizer.
	stepLetGo step = "let go"
)

// hookActivity is what the hook of a locked record is doing.
type hookActivity int

const (
	hookIdle hookActivity = iota
	hookWorking
	// hookStuck is a hook whose pod cannot start, so that nothing is lost in stopping it.
	hookStuck
)

// facts is all that the plan depends on.
type facts struct {
	// The resource.
	deleting     bool
	hasFinalizer bool
	orphan       bool
	paused       bool
	adopt        bool
	refused      bool
	marksStale   bool

	// This process.
	running step
	// runningOutdated is whether the running action was started for other values or controls.
	runningOutdated bool
	cleanedUp       bool
	backingOff      []step

	// The release.
	ownership     release.Ownership
	locked        bool
	lockedByOther bool
	hook          hookActivity
	// superseded is whether the spec has changed, or a retry was asked for, since the latest attempt.
	superseded bool
	// outdated is whether any input differs from those of the latest attempt.
	outdated bool
	// unfinished is whether the latest attempt left its inputs undeployed, and held whether it is not to be repeated.
	unfinished bool
	held       bool
	// halfApplied is whether a failed attempt is still to be undone.
	halfApplied bool
	untidy      bool

	// The children.
	overdue bool
	drifted bool
}

// plan returns the most urgent step that is not backing off.
func plan(f facts) step {
	for _, candidate := range wanted(f) {
		if !slices.Contains(f.backingOff, candidate) {
			return candidate
		}
	}
	return stepRest
}

// wanted returns the steps that the facts call for, most urgent first.
func wanted(f facts) []step {
	hookGivesWay := f.hook == hookStuck && f.superseded
	switch {
	case f.deleting:
		return wantedToDelete(f)
	case f.running != "":
		return when(f.paused || hookGivesWay, stepAbandon)
	case f.refused || f.paused:
		return when(f.marksStale, stepMark)
	case f.ownership == release.Predecessor:
		return nil
	case f.ownership == release.Foreign:
		return when(f.adopt && !f.lockedByOther, stepAdopt)
	case f.locked:
		return when(!f.lockedByOther && (f.hook == hookIdle || hookGivesWay), stepUnlock)
	}
	isNew := f.outdated || f.unfinished && f.superseded
	return slices.Concat(
		when(isNew, stepDeploy),
		when(f.halfApplied || f.overdue, stepRollback),
		when(f.unfinished && !f.held, stepDeploy),
		when(f.marksStale, stepMark),
		when(f.drifted, stepRepair),
		when(f.untidy, stepTidy),
	)
}

func wantedToDelete(f facts) []step {
	switch {
	case f.running == stepUninstall:
		return when(f.runningOutdated, stepAbandon)
	case f.running != "":
		// An orphaned release lives on, so its migration gets to finish.
		return when(!f.orphan || f.hook == hookStuck, stepAbandon)
	case !f.hasFinalizer:
		return nil
	case f.cleanedUp || f.ownership == release.Foreign || f.ownership == release.Predecessor:
		return []step{stepLetGo}
	case f.lockedByOther:
		return nil
	case f.orphan && f.locked:
		return []step{stepUnlock}
	case f.orphan:
		return []step{stepOrphan}
	}
	return []step{stepUninstall}
}

func when(condition bool, s step) []step {
	if condition {
		return []step{s}
	}
	return nil
}
