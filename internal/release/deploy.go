package release

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	pluginannotation "github.com/operator-framework/helm-operator-plugins/pkg/annotation"
	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// errUnchanged stops Helm at the gate when there is no reason for a revision.
var errUnchanged = errors.New("the release is as it should be")

// Deploy installs or upgrades. If the render shows that there is nothing to
// change, it only notes the present inputs on the latest record.
func (c *Client) Deploy(ctx context.Context, req Request) Result {
	r := c.newRun(ctx, req)
	result := Result{APIs: r.lookups.APIs}
	result.Err = r.do(func() (err error) {
		result.Deployed, err = r.deploy()
		return err
	})
	if failure := r.lookups.Failure(); failure != nil && status.ProblemOf(failure).Reason == status.APIMissing {
		// Without a watch of CRDs nothing else would find it. If this fails, the next attempt looks again.
		_ = c.Children.APIs.Refresh(rediscoverAfter)
	}
	result.Reads = r.lookups.Reads()
	if r.release != nil {
		result.Reads = r.note.Reads
	}
	return result
}

func (r *run) deploy() (*Revision, error) {
	validated, err := r.client.Watch.Chart.Validate(r.Inputs.Values)
	if err != nil {
		return nil, err
	}
	if err := r.loadApplied(); err != nil {
		return nil, err
	}
	r.note.Action = r.History.NextAction()
	if r.note.Action == Install {
		err = r.install(validated)
	} else {
		err = r.upgrade(validated)
	}
	switch cause := r.cause(err); {
	case cause == nil:
		return r.succeed()
	case errors.Is(cause, errUnchanged):
		return nil, nil
	case r.release == nil || errors.Is(cause, ErrStale):
		return nil, cause
	default:
		r.noteFailure(cause)
		r.fail(cause)
		return nil, cause
	}
}

// noteFailure calls for a rollback if objects were written and trying again would not help soon.
func (r *run) noteFailure(cause error) {
	r.note.Failure = r.problem(cause)
	if deployed := r.History.Deployed(); deployed != nil && r.hooks.after && isFinal(cause) {
		r.note.Undo = deployed.Revision
	}
}

// loadApplied reads the revisions that the applier starts from, and the latest, which Helm needs.
func (r *run) loadApplied() error {
	for _, record := range r.History.applied() {
		revision, err := r.load(record)
		if err != nil {
			return err
		}
		r.applier.applied = append(r.applier.applied, revision)
		r.applier.hasDeployed = r.applier.hasDeployed || record.IsDeployed()
	}
	if latest := r.History.Latest(); latest != nil {
		_, err := r.store.load(r.ctx, latest)
		return err
	}
	return nil
}

func (r *run) install(validated bool) error {
	install := action.NewInstall(r.helmConfig())
	install.ReleaseName, install.Namespace = r.Owner.Release.Name, r.Owner.Release.Namespace
	install.Replace, install.SkipCRDs, install.SkipSchemaValidation = true, true, validated
	for _, option := range pluginannotation.DefaultInstallAnnotations {
		if value, ok := r.Annotations[option.Name()]; ok {
			if err := option.InstallOption(value)(install); err != nil {
				return err
			}
		}
	}
	r.gate = func(rel *helmrelease.Release) error {
		return r.admit(rel, !install.DisableHooks && hasHooks(rel, helmrelease.HookPreInstall))
	}
	_, err := install.Run(r.client.Watch.Chart.Copy(), chart.CopyValues(r.Inputs.Values))
	return err
}

func (r *run) upgrade(validated bool) error {
	upgrade := action.NewUpgrade(r.helmConfig())
	upgrade.Namespace = r.Owner.Release.Namespace
	// Without ResetValues, an emptied spec would keep the old values.
	upgrade.ResetValues, upgrade.SkipSchemaValidation = true, validated
	for _, option := range pluginannotation.DefaultUpgradeAnnotations {
		if value, ok := r.Annotations[option.Name()]; ok {
			if err := option.UpgradeOption(value)(upgrade); err != nil {
				return err
			}
		}
	}
	r.applier.force = r.Controls.UpgradeForce
	r.gate = func(rel *helmrelease.Release) error {
		return r.admit(rel, !upgrade.DisableHooks && hasHooks(rel, helmrelease.HookPreUpgrade))
	}
	_, err := upgrade.Run(r.Owner.Release.Name, r.client.Watch.Chart.Copy(), chart.CopyValues(r.Inputs.Values))
	return err
}

// admit is the gate of an install or an upgrade.
func (r *run) admit(rel *helmrelease.Release, hasPreHooks bool) error {
	revision, err := r.revisionOf(rel)
	if err != nil {
		return err
	}
	r.describe(rel, revision)
	if note := r.amendment(rel); note != nil {
		if err := r.store.save(r.ctx, r.store.bodies[r.History.Latest().Revision], note); err != nil {
			return err
		}
		return errUnchanged
	}
	r.continueAttempt(rel)
	return r.vet(revision, hasPreHooks)
}

// vet is the part of the gate that a rollback passes too.
func (r *run) vet(revision *Revision, hasPreHooks bool) error {
	r.applier.target = revision.Objects
	r.note.Touched = !hasPreHooks
	if err := r.applier.findConflict(r.ctx); err != nil {
		return err
	}
	// A first install has nothing to protect, and is spared the dry run. Force is the way past a check that is wrong.
	if len(r.History) > 0 && !r.applier.force {
		if err := r.applier.check(r.ctx, hasPreHooks && len(r.note.DoneHooks) == 0); err != nil {
			return err
		}
	}
	return r.Prepare(r.ctx, revision)
}

func (r *run) describe(rel *helmrelease.Release, revision *Revision) {
	r.note.Inputs, r.note.Capabilities, r.note.RetryAt = r.Inputs.Digest, r.Inputs.Capabilities, r.Controls.RetryAt
	r.note.Reads = r.lookups.Reads(slices.Concat(revision.Objects, revision.Hooks)...)
	r.note.Manifest = digest.Of(string(r.Owner.UID), rel.Manifest)
	r.note.PodTemplates = manifest.PodTemplates(revision.Objects)
	if len(rel.Hooks) > 0 {
		hooks := []string{string(r.Owner.UID)}
		for _, hook := range rel.Hooks {
			hooks = append(hooks, hook.Manifest)
		}
		r.note.Hooks = digest.Of(hooks...)
	}
}

// amendment returns the note that makes the latest record stand for rel, or nil if rel needs a revision of its own.
func (r *run) amendment(rel *helmrelease.Release) *Note {
	latest := r.History.Latest()
	if latest == nil {
		return nil
	}
	if latest.Note == nil {
		return r.takeover(latest, rel)
	}
	note := *latest.Note
	isSettled := latest.IsDeployed() && note.Failure == nil || note.Held() && !note.RetryAsked(r.Controls.RetryAt)
	// A hook that did its work may be left out of later renders.
	hooksMatter := note.Failure != nil && note.Failure.Reason == status.HookFailed
	if !isSettled || note.Inputs != r.note.Inputs || note.Manifest != r.note.Manifest || hooksMatter && note.Hooks != r.note.Hooks {
		return nil
	}
	note.Capabilities, note.Reads = r.note.Capabilities, r.note.Reads
	return &note
}

// takeover notes a release that the SDK or the helm CLI made, if it is what would be deployed now.
func (r *run) takeover(latest *Record, rel *helmrelease.Release) *Note {
	stored := r.store.bodies[latest.Revision]
	// A record holds no subcharts and no lookups, so its chart and values decide only where the output cannot.
	matches := stored.Manifest == rel.Manifest || sameJSON(stored.Chart, rel.Chart) && sameJSON(stored.Config, rel.Config) && !r.rendersAgainAs(rel)
	if !latest.IsDeployed() || !matches {
		return nil
	}
	note := r.note
	note.Touched, note.Finished = true, stored.Info.LastDeployed.UTC().Time
	note.PodTemplates = manifest.PodTemplates(r.applier.applied[0].Objects)
	if latest.Revision == 1 {
		note.Action = Install
	}
	return &note
}

// rendersAgainAs reports whether a second render gives the same manifest, which it does not for a chart with random values.
func (r *run) rendersAgainAs(rel *helmrelease.Release) bool {
	previewer := Previewer{APIs: r.lookups.APIs, Lookups: r.lookups.Client, IsUpgrade: true}
	again, err := previewer.dryRun(r.ctx, r.client.Watch.Chart, chart.CopyValues(r.Inputs.Values), r.lookups)
	return err == nil && again.Manifest == rel.Manifest
}

func sameJSON(a, b any) bool {
	encode := func(value any) []byte {
		encoded, _ := json.Marshal(value) // Both were, or are about to be, stored as JSON.
		if string(encoded) == "null" {
			return []byte("{}")
		}
		return encoded
	}
	return bytes.Equal(encode(a), encode(b))
}

// continueAttempt keeps the hooks of an unfinished attempt at the same inputs from running twice.
func (r *run) continueAttempt(rel *helmrelease.Release) {
	r.note.Attempt = digest.Of(string(r.Owner.UID), r.note.Inputs, strconv.Itoa(rel.Version))
	last := r.History.LatestNote()
	if last == nil || last.Attempt == "" || last.Inputs != r.note.Inputs || last.Held() {
		return
	}
	if last.Failure != nil || !r.History.Latest().IsDeployed() {
		r.note.Attempt, r.note.DoneHooks = last.Attempt, last.DoneHooks
	}
}
