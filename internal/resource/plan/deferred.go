package plan

import (
	"cmp"
	"slices"

	"example.com/webapp-operator/internal/base/status"
)

// addDeferredHooks adds the post- hooks and tests that wait for healthy children. The resource is not Ready until they have run.
func addDeferredHooks(o Observation, d *Decision) {
	release, children := o.Release, o.Children
	isHealthy := children.Problem == nil && children.Unread == nil && children.Stopped == "" && len(d.Drifted) == 0
	switch {
	case release.Deferred == NoneDeferred:
		return
	case release.Deferred == Begun:
		// As under a lock, no other version is applied beside a hook.
		step := Finish
		if !isHealthy || release.Change == InputsChanged && release.Awaited == nil {
			step = Conclude
		}
		d.Wanted = slices.Concat(when(release.ScaleOutdated, Scale), []Step{step}, when(len(d.Drifted) > 0, Repair))
		if release.Hook.State != NoHook && d.ReleaseError == "" {
			d.Reason = release.Hook.Problem
		}
	case isHealthy:
		d.Wanted = append(d.Wanted, Finish)
	}
	if failure := cmp.Or(o.failureOf(Finish), o.failureOf(Conclude)); failure != nil && d.ReleaseError == "" {
		d.fail(o, failure, nil)
	}
	d.Reason = cmp.Or(d.Reason, status.Waiting(status.Progressing, "Hooks or tests are still to run"))
}
