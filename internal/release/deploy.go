package release

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/release/record"
)

const (
	// rediscoverAfter is how stale the list of APIs may be when a kind is found missing from it.
	rediscoverAfter = time.Second
	// slowRender is how long a render, or the wait for its turn, may keep a worker.
	slowRender = time.Second
)

// Deploy installs or upgrades: it renders the chart, and runs the sequence with that as its target.
// If the render shows that the latest revision can stand, it only notes the present inputs there.
func (c *Client) Deploy(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error {
		a.store.UseKept()
		if restored, err := restoreNote(ctx, a); restored || err != nil {
			return err
		}
		var rendered rendering
		// A name conflict adds to the reads, so that the end of it is noticed.
		defer func() {
			if rendered.lookups != nil {
				a.result.Reads, a.result.Asked = rendered.lookups.Reads(), rendered.output.Asked
			}
		}()
		if err := admitValues(ctx, a); err != nil {
			return err
		}
		renders, err := valuesToRender(ctx, a)
		if err != nil {
			return err
		}
		var note *record.Note
		for _, values := range renders {
			a.Values, a.renderer.Values = values, values
			if rendered, err = renderTarget(ctx, a); err != nil {
				return a.renderer.orAwaitNext(ctx, a.client.Children.APIs.Snapshot(), positionIn(a.History), err)
			}
			note = describe(a, rendered)
			switch standing, err := standingNote(ctx, a, rendered, note); {
			case err != nil:
				return err
			case standing != nil:
				return a.amend(ctx, standing)
			}
		}
		if err := awaitQuota(ctx, a, note); err != nil {
			return err
		}
		scaleAheadOfHooks(ctx, a, rendered, note)
		s, err := deployment(ctx, a, rendered, note)
		if err != nil {
			return err
		}
		return s.run(ctx)
	})
}

func admitValues(ctx context.Context, a *action) (err error) {
	if err := a.Values.refusal(); err != nil || a.Values.Admit == nil {
		return err
	}
	var deployed content
	if stored := a.History.Deployed(); stored != nil {
		if deployed, err = a.load(ctx, stored); err != nil {
			return err
		}
	}
	return a.Values.admit(ctx, deployed, false)
}

// valuesToRender returns the resource's values. For a version that is held it first
// returns them at the scale that was tried, since another scale must not make it a new version.
func valuesToRender(ctx context.Context, a *action) ([]Values, error) {
	stored := a.History.LastAttempt()
	if note := a.History.LatestNote(); a.Values.Scale == "" || stored == nil || !note.Held() || note.RetryAsked(a.Controls.RetryAt) {
		return []Values{a.Values}, nil
	}
	attempt, err := a.load(ctx, stored)
	if err != nil || attempt.body.HasValues(a.Values.JSON) || !a.Values.areOf(a.Chart, attempt) {
		return []Values{a.Values}, err
	}
	tried := a.Values
	tried.JSON = encodePart(a.Chart.WithScale(a.Values.decode(), attempt.body.Values()))
	return []Values{tried, a.Values}, nil
}

// restoreNote puts back a note that Helm has dropped, if the body has a copy.
func restoreNote(ctx context.Context, a *action) (restored bool, err error) {
	latest := a.History.Latest()
	if latest == nil || latest.Note != nil {
		return false, nil
	}
	body, err := a.store.Load(ctx, latest)
	if err != nil || body.NoteCopy() == nil {
		return false, err
	}
	return true, a.store.Save(ctx, body, body.NoteCopy())
}

// renderTarget installs the chart's crds/, which are among its capabilities, and renders it.
func renderTarget(ctx context.Context, a *action) (rendering, error) {
	notices, err := a.client.installCRDs(ctx, a.Desired)
	if a.result.Notices = notices; err != nil {
		return rendering{}, err
	}
	defer a.announceRender()()
	apis := a.client.Children.APIs
	for {
		snapshot := apis.Snapshot()
		rendered, err := a.renderer.render(ctx, snapshot, positionIn(a.History))
		if rendered.Revision != nil {
			a.seen = append(a.seen, rendered.Revision)
		}
		if err == nil {
			err = requireKinds(a, rendered.Objects)
		}
		// The kind may be new. Without a watch of CRDs, nothing else would find it.
		if err == nil || status.ProblemOf(err).Reason != status.APIMissing || apis.Refresh(rediscoverAfter) != nil || apis.Snapshot() == snapshot {
			return rendered, err
		}
	}
}

// announceRender tells the caller of a render until end is called. A slow one counts as a wait.
func (a *action) announceRender() (end func()) {
	a.Rendering.Store(true)
	slow := a.client.Clock.AfterFunc(slowRender, a.OnWait)
	return func() {
		slow.Stop()
		a.Rendering.Store(false)
	}
}

func requireKinds(a *action, objects []manifest.Object) error {
	for _, obj := range objects {
		if _, err := a.client.Children.APIs.Snapshot().Resource(obj.GVK()); err != nil {
			return status.Failing(status.APIMissing, "the cluster does not serve %s %s, which %s needs; is its CRD installed?", obj.APIVersion, obj.Kind, obj.Name)
		}
	}
	return nil
}

// describe returns the note of a revision that is made from a render.
func describe(a *action, rendered rendering) *record.Note {
	salt := a.Values.Salt
	note := &record.Note{
		Action: a.History.NextAction(), Inputs: a.Values.WithChart, Chart: a.Chart.Digest, Values: a.Values.Digest,
		Capabilities: rendered.output.Asked, Reads: rendered.reads(), RetryAt: a.Controls.RetryAt,
		Manifest: digest.Of(salt, rendered.body.Manifest()), PodTemplates: manifest.PodTemplates(rendered.Objects),
		Scale: a.Values.Scale, Retained: rendered.Retained(), DependsOn: a.Controls.DependencyKeys(), SpecVersion: a.Identity.GVK.Version,
	}
	if hooks := rendered.body.HookTexts(); len(hooks) > 0 {
		note.Hooks = digest.Of(append([]string{salt}, hooks...)...)
	}
	return note
}

// deployment returns the sequence of an install or an upgrade.
func deployment(ctx context.Context, a *action, rendered rendering, note *record.Note) (*sequence, error) {
	change, err := a.changeTo(ctx, rendered.Revision)
	if err != nil {
		return nil, err
	}
	change.Force, change.OnConflict = note.Action == record.Upgrade && a.Controls.UpgradeForce, rendered.lookups.Depend
	if note.RanOnce, err = ranOnce(ctx, a, rendered.Revision); err != nil {
		return nil, err
	}
	continueAttempt(note, a.History, a.Values.Salt)
	if note.Deploy.Cause, err = causeOf(ctx, a, note); err != nil {
		return nil, err
	}

	s := a.newSequence(rendered.content, note, change)
	if note.Action == record.Upgrade {
		s.controls, s.underway, s.complete = a.Controls.Upgrade, "Preparing upgrade", "Upgrade complete"
		return s, nil
	}
	s.controls, s.underway, s.complete = a.Controls.Install, "Initial install underway", "Install complete"
	again := sync.OnceValue(func() manifest.Set {
		if second, err := a.renderer.render(ctx, rendered.lookups.APIs, positionIn(a.History)); err == nil {
			return manifest.SetOf(second.HookObjects())
		}
		return nil
	})
	s.hooks.IsRandom = func(obj manifest.Object) bool { return !bytes.Equal(again()[obj.ID()].JSON, obj.JSON) }
	return s, nil
}

// continueAttempt keeps the hooks of an unfinished attempt at the same inputs from running twice.
func continueAttempt(note *record.Note, history record.History, salt string) {
	number, latest := 1, history.Latest()
	if latest != nil {
		number += latest.Revision
	}
	note.Attempt = digest.Of(salt, note.Inputs, strconv.Itoa(number))
	last := history.LatestNote()
	if last == nil || last.Inputs != note.Inputs || last.Held() || last.RetryAsked(note.RetryAt) || last.Failure == nil && latest.IsDeployed() {
		return
	}
	if note.Retries = last.Retries; last.Failure != nil {
		note.Retries++
	}
	if last.Attempt != "" {
		note.Attempt, note.DoneHooks = last.Attempt, last.DoneHooks
	}
}

// ranOnce returns the run-once hooks that have succeeded for the release. A revision of the helm CLI's hands none on, so older notes count too.
func ranOnce(ctx context.Context, a *action, target *record.Revision) ([]string, error) {
	var known []string
	history := a.History.SinceInstall()
	for _, stored := range history {
		if stored.Note != nil && len(stored.Note.RanOnce) > 0 {
			known = stored.Note.RanOnce
		}
	}
	pending := slices.DeleteFunc(target.HookObjects(), func(obj manifest.Object) bool {
		return !hook.RunsOnce(obj) || slices.Contains(known, hook.OnceKey(obj.Ref))
	})
	// Notes of 0.1.0 list a hook that succeeded only by its template, so its name has to come from the body.
	for _, stored := range history {
		if len(pending) == 0 || stored.Note == nil || stored.Note.Action == record.Rollback || len(stored.Note.DoneHooks) == 0 || len(stored.Note.RanOnce) > 0 {
			continue
		}
		old, err := a.load(ctx, stored)
		if err := ignoreDamage(err); err != nil {
			return nil, err
		}
		for _, obj := range pending {
			if err == nil && hook.Succeeded(old.Revision, stored.Note, obj.Ref) {
				known = append([]string{hook.OnceKey(obj.Ref)}, known...)
			}
		}
	}
	return known, nil
}
