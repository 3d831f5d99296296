package release

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/release/record"
)

// Scaling is not deploying. It renders the values of the version that serves with the resource's scale, takes
// from that only counts, autoscalers and budgets, and runs no hook. So it works whatever has become of the rest of the spec.

// errUnmigrated says that a stopped version cannot be started without a hook that has never run.
var errUnmigrated = errors.New("the version has yet to be migrated")

// Scale gives the deployed revision the resource's scale. While all is in sync that makes a revision, as any change
// of the spec does. Otherwise the latest revision is a hold or a lock that has to stand, so the deployed one is rewritten.
func (c *Client) Scale(ctx context.Context, req Request) Result {
	return c.do(ctx, req, func(a *action) error {
		if restored, err := restoreNote(ctx, a); restored || err != nil {
			return err
		}
		note := a.History.LatestNote()
		isInSync := a.History.Latest().IsDeployed() && note != nil && note.Failure == nil && note.Inputs == a.Values.WithChart
		scaled, err := scale(ctx, a, isInSync)
		a.result.Deployed = scaled
		return err
	})
}

// scale returns the revision if its objects have changed.
func scale(ctx context.Context, a *action, isInSync bool) (*Loaded, error) {
	stored := a.History.Deployed()
	if _, err := findCopies(ctx, a, stored); err != nil {
		return nil, err
	}
	serving, err := a.load(ctx, stored)
	if err != nil {
		return nil, err
	}
	note := record.Note{Action: record.Upgrade, PodTemplates: manifest.PodTemplates(serving.Objects), Touched: true}
	if stored.Note != nil {
		note = *stored.Note
	}
	target, err := rescale(ctx, a, serving)
	if errors.Is(err, errUnmigrated) {
		// It stays stopped. Without its inputs, the note calls for the deploy that starts it.
		if target = serving; isInSync {
			note.Inputs = ""
		}
	} else if err != nil {
		return nil, err
	}
	isChanged := target.body != serving.body
	if isChanged || len(note.Scaling) > 0 {
		if err := applyScale(ctx, a, serving, target, note); err != nil {
			return nil, err
		}
	}

	name, now := a.Identity.Release.Name, a.client.Clock.Now()
	note.Scale, note.Scaling, note.Deploy = a.Values.Scale, nil, stored.Deploy()
	if manifest.IsStopped(serving.Objects, name) && !manifest.IsStopped(target.Objects, name) {
		note.Finished = now.UTC() // Its pods get their whole deadline.
	}
	if isChanged && note.Failure == nil {
		note.Manifest = digest.Of(a.Values.Salt, target.body.Manifest())
	}
	if isChanged && isInSync {
		target.Number, note.Action = stored.Revision+1, record.Upgrade
		target.body.Begin(record.Upgrade, target.Number, serving.body, "", now)
		target.body.SetStatus(record.Deployed, "Upgrade complete (scale only)")
	}
	if err := a.store.Save(ctx, target.body, &note); err != nil || !isChanged {
		return nil, err
	}
	target.Record, target.Scale = a.store.History().Deployed().UID, note.Scale
	_ = a.compact(ctx) // What is left shows in the history, and a later pass does and reports it.
	return target.loaded(), nil
}

// applyScale first notes which objects it writes to, so that whatever follows a crash puts them right.
func applyScale(ctx context.Context, a *action, serving, target content, note record.Note) error {
	change, err := a.changeTo(ctx, target.Revision)
	if err != nil {
		return err
	}
	change.IsRollback = true // Like a rollback, it writes what the manifests change and no more.
	objects := a.applier(change)
	if err := objects.FindConflict(ctx); err != nil {
		return err
	}
	if _, err := objects.DryRun(ctx, false); err != nil {
		return err
	}
	if err := a.Prepare(ctx, target.Revision); err != nil {
		return err
	}
	for _, ref := range manifest.Differences(serving.Objects, target.Objects) {
		if !slices.Contains(note.Scaling, ref) {
			note.Scaling = append(slices.Clip(note.Scaling), ref)
		}
	}
	if err := a.store.Save(ctx, serving.body, &note); err != nil {
		return err
	}
	_, err = objects.Apply(ctx)
	return err
}

// unfinishedScaling returns, as if it were a revision, what an interrupted scaling of the deployed one may have written.
func unfinishedScaling(stored *record.Record) []*record.Revision {
	if stored.Note == nil || len(stored.Note.Scaling) == 0 {
		return nil
	}
	revision := &record.Revision{Number: stored.Revision}
	for _, ref := range stored.Note.Scaling {
		revision.Objects = append(revision.Objects, manifest.InAnyScale(ref))
	}
	return []*record.Revision{revision}
}

// rescale returns a revision at the resource's scale. That is the same body if it has that scale already.
func rescale(ctx context.Context, a *action, revision content) (content, error) {
	if a.Values.Scale == "" {
		return revision, nil
	}
	values := a.Chart.WithScale(revision.body.Values(), a.Values.scaleFor(revision))
	r := a.renderer
	if r.Values.JSON = encodePart(values); revision.body.HasValues(r.Values.JSON) {
		revision.Scale = a.Values.Scale
		return revision, nil
	}
	if err := a.Values.admit(ctx, revision, true); err != nil {
		return content{}, err
	}
	slow := time.AfterFunc(slowRender, a.OnWait)
	defer slow.Stop()
	rendered, err := r.render(ctx, a.client.Children.APIs.Snapshot(), positionIn(a.History))
	if rendered.Revision != nil {
		a.seen = append(a.seen, rendered.Revision)
	}
	if err == nil {
		err = requireMigrated(ctx, a, revision, rendered.content)
	}
	if err != nil {
		return content{}, err
	}
	objects, err := manifest.WithScale(revision.Objects, rendered.Objects)
	if err != nil {
		return content{}, err
	}
	// Most often nothing else differs, and the manifest can be just what Helm would store.
	text := rendered.body.Manifest()
	if len(manifest.Differences(objects, rendered.Objects)) > 0 {
		if text, err = manifest.Format(objects); err != nil {
			return content{}, err
		}
	}
	body := revision.body.Rescaled(values, text, r.lookedUp)
	if a.Values.Missing == nil {
		body.Sources.Scale = a.Values.Sources.Scale
	}
	scaled, err := a.parse(body)
	if err == nil {
		scaled.Scale = a.Values.Scale
	}
	return scaled, err
}

func requireMigrated(ctx context.Context, a *action, before, after content) error {
	name := a.Identity.Release.Name
	if !manifest.IsStopped(before.Objects, name) || manifest.IsStopped(after.Objects, name) {
		return nil
	}
	done, err := ranOnce(ctx, a, after.Revision)
	isDue := func(obj manifest.Object) bool {
		return hook.RunsOnce(obj) && !slices.Contains(done, hook.OnceKey(obj.Ref))
	}
	if err == nil && slices.ContainsFunc(after.HookObjects(), isDue) {
		return errUnmigrated
	}
	return err
}

// scaleAheadOfHooks scales the version that serves, if the next one has hooks to wait for. One that
// is stopped stays so unless the attempt fails: a spec that starts the application with a new version does not ask for the old one.
func scaleAheadOfHooks(ctx context.Context, a *action, next rendering, note *record.Note) {
	if len(next.HooksFor(record.Upgrade.Before())) == 0 || a.Controls.Upgrade.DisableHooks || !a.History.IsClean() || a.Values.Scale == "" {
		return
	}
	serving, err := a.load(ctx, a.History.Deployed())
	if note.Starts = err == nil && manifest.IsStopped(serving.Objects, a.Identity.Release.Name); !note.Starts && a.History.ScaleDiffers(a.Values.Scale) {
		_, _ = scale(ctx, a, false) // If this fails, it is tried again and told as a step of its own.
		a.History = a.store.History()
	}
}
