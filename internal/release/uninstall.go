package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/hook"
	"example.com/webapp-operator/internal/release/record"
)

// Deletion is what the resource knows of its release. It outlasts the records, which the garbage collector may take first.
type Deletion struct {
	// Inventory lists the objects that the garbage collector cannot reach.
	Inventory []manifest.Ref
	// Deployed is the revision that status last showed, or 0.
	Deployed int
	// Spare is Loaded.ForUninstall of that revision, if it is at hand.
	Spare *record.Body
	// Foreground is whether the garbage collector is already deleting whatever has an owner reference to the resource.
	Foreground bool
	// HooksDone is whether the delete hooks have run, and MarkHooksDone stores that before the records go.
	HooksDone     bool
	MarkHooksDone func(context.Context) error
}

// Uninstall deletes the release, if any of it is left, and the objects of the
// inventory. The records go last, so that an interrupted uninstall can resume.
func (c *Client) Uninstall(ctx context.Context, req Request, deletion Deletion) Result {
	return c.do(ctx, req, func(a *action) error {
		switch orphaned, err := wasOrphaned(ctx, a); {
		case a.lostRight(err):
			a.leave("The release and its objects stay, since it cannot be told whether they were orphaned", err)
			return nil
		case orphaned || err != nil:
			return err
		}
		if !deletion.HooksDone {
			u, err := newUninstall(ctx, a, deletion)
			if u != nil {
				err = u.run(ctx)
			}
			// Without a manifest or the rights, the garbage collector and the inventory still reach everything.
			if a.lostRight(err) {
				a.leave("Delete hooks that have not run are skipped, and the objects in the namespace are left to the garbage collector", err)
				u.dropHeld(ctx)
			} else if err := ignoreDamage(err); err != nil {
				return err
			}
		}
		if err := sweep(ctx, a, deletion.Inventory); err != nil {
			return err
		}
		if err := a.removeRetained(ctx, 0); err != nil {
			return err
		}
		return a.store.Purge(ctx)
	})
}

// lostRight reports whether the resource's account was refused. That must not block a deletion: when a namespace is deleted, its accounts and their rights go first.
func (a *action) lostRight(err error) bool { return a.Identity.Account != "" && status.LacksRight(err) }

func (a *action) leave(what string, cause error) {
	a.result.Notices = append(a.result.Notices, Notice{"LeftBehind", what + ": " + cause.Error()})
}

// wasOrphaned reports whether the resource was deleted with --cascade=orphan. After the helm CLI has written a release no
// record has an owner, so the objects have to tell: orphaning strips their references, and a foreground deletion removes them.
func wasOrphaned(ctx context.Context, a *action) (bool, error) {
	latest := a.History.Latest()
	if latest == nil || a.History.IsReferenced(a.Identity) || latest.Note != nil && latest.Note.Action == record.Uninstall {
		return false, nil
	}
	stored, err := a.load(ctx, latest)
	if err != nil {
		return true, ignoreDamage(err)
	}
	if note := stored.body.NoteCopy(); note != nil && note.Action == record.Uninstall {
		return false, nil
	}
	links, err := linksOf(ctx, a, stored.Objects)
	// A record that has a note had a reference too.
	links.stripped = links.stripped || slices.ContainsFunc(a.History, func(r *record.Record) bool { return r.Note != nil })
	return links.showOrphan(), err
}

// uninstall removes one revision.
type uninstall struct {
	*action
	Deletion
	last    content
	note    *record.Note
	objects *apply.Applier
	hooks   *hook.Runner
	// hasHooks is whether there are delete hooks to run, and isGuess whether last is a render that may never have been deployed.
	hasHooks, isGuess bool
}

// newUninstall returns nil if there is no revision to remove.
func newUninstall(ctx context.Context, a *action, deletion Deletion) (u *uninstall, err error) {
	u = &uninstall{action: a, Deletion: deletion, note: &record.Note{}}
	change := apply.Change{Shipped: a.shipped}
	switch latest := a.History.Latest(); {
	case latest != nil && latest.Status == record.Uninstalled:
		return nil, nil
	case latest != nil && latest.Status != record.Superseded:
		if u.last, err = a.load(ctx, latest); err != nil {
			return nil, err
		}
		if change, err = a.changeTo(ctx, nil); err != nil {
			return nil, err
		}
		if note := cmp.Or(latest.Note, u.last.body.NoteCopy()); note != nil {
			if latest.Note == nil && note.DeleteFailure != nil {
				// The decision to uninstall was made without the failure, which helm test had dropped.
				return nil, cmp.Or(a.store.Save(ctx, u.last.body, note), record.ErrStale)
			}
			*u.note = *note
			u.Foreground = u.Foreground || note.Action == record.Uninstall && !a.Identity.IsReferencedBy(latest)
		}
	case deletion.Deployed != 0 && deletion.Spare == nil && a.Values.Missing != nil:
		return nil, u.skipHooks()
	case deletion.Deployed == 0 || !u.replaceRecord(ctx):
		return nil, nil
	}
	if attempt := digest.Of(string(a.Identity.UID), string(record.Uninstall), a.Controls.RetryAt); u.note.Attempt != attempt {
		// The pre-delete hooks cannot run again once the objects are gone.
		before := hook.PhaseOf(record.Uninstall, record.Uninstall.Before())
		u.note.Attempt, u.note.Hook = attempt, nil
		u.note.DoneHooks = slices.DeleteFunc(slices.Clone(u.note.DoneHooks), func(done string) bool { return done != before })
	}
	u.note.Action, u.note.RetryAt, u.note.DeleteFailure = record.Uninstall, a.Controls.RetryAt, nil
	u.hasHooks = u.last.HasHooksFor(record.Uninstall) && !a.Controls.Uninstall.DisableHooks
	if u.Foreground = u.Foreground && u.last.HasHooksFor(record.Uninstall); u.Foreground {
		// The garbage collector would delete the record and each hook as soon as it was written.
		a.Identity.Orphan = true
		a.store.Disown()
	}
	// What came before the last completed upgrade has been pruned, and its kinds may be forbidden by now.
	for _, stored := range a.History {
		if stored.Status == record.Superseded {
			change.Unfinished = slices.DeleteFunc(change.Unfinished, func(old *record.Revision) bool { return old.Number <= stored.Revision })
		}
	}
	change.Target = u.last.Revision
	u.objects = a.applier(change)
	u.hooks = a.hookRunner(u.objects, u.last.body, u.note)
	u.last.body.BeginUninstall(a.client.Clock.Now())
	return u, nil
}

// skipHooks is for a release whose record is gone while a reference is missing. A hook with the
// chart's defaults in its place might clean up the wrong thing. A read that may yet work is waited for.
func (u *uninstall) skipHooks() error {
	if u.Values.IsUnsure {
		return u.Values.Missing
	}
	u.leave("Any delete hooks are skipped, since the release's record is gone and its values are incomplete", u.Values.Missing)
	return nil
}

// replaceRecord stands in for a record that the garbage collector has taken: with the spare or else, after a restart, with a
// render of the present spec. It reports whether that worked, since values that do not render must not block the deletion.
func (u *uninstall) replaceRecord(ctx context.Context) bool {
	number := u.Deployed
	if latest := u.History.Latest(); latest != nil {
		number = max(number, latest.Revision+1)
	}
	var err error
	if u.isGuess = u.Spare == nil; u.isGuess {
		var rendered rendering
		rendered, err = u.renderer.render(ctx, u.client.Children.APIs.Snapshot(), position{number, number > 1})
		u.last = rendered.content
	} else {
		u.last, err = u.parse(u.Spare.Copy())
	}
	if err != nil {
		return false
	}
	u.Foreground, u.seen = true, append(u.seen, u.last.Revision)
	u.last.body.Begin(record.Install, number, nil, "", u.client.Clock.Now())
	return true
}

// run is the order of work of an uninstall.
func (u *uninstall) run(ctx context.Context) error {
	if err := u.holdForHooks(ctx); err != nil {
		return err
	}
	if err := u.runHooks(ctx, record.Uninstall.Before()); err != nil {
		return err
	}
	if err := u.deleteObjects(ctx); err != nil {
		return err
	}
	if err := u.runHooks(ctx, record.Uninstall.After()); err != nil {
		return err
	}
	if err := u.settleHookObjects(ctx); err != nil || !u.hasHooks {
		return err
	}
	return u.MarkHooksDone(ctx)
}

// supportingKinds are what a hook's pod cannot start without.
var supportingKinds = []string{"ServiceAccount", "Role", "RoleBinding", "ConfigMap", "Secret"}

// holdForHooks keeps the record, and what the pre-delete hooks may need, from a deletion in the foreground. What is gone already, it makes again.
func (u *uninstall) holdForHooks(ctx context.Context) error {
	if !u.Foreground || !u.hasHooks {
		return nil
	}
	err := u.store.Save(ctx, u.last.body, u.note)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		u.hasHooks = false // They can never run, and must not hold the namespace up.
		return nil
	}
	before := record.Uninstall.Before()
	if err != nil || len(u.last.HooksFor(before)) == 0 || u.hooks.HasRun(before) {
		return err
	}
	for _, obj := range u.supporting() {
		if err := u.objects.Hold(ctx, obj); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

// dropHeld deletes or names what holdForHooks may have taken from the garbage collector. The uninstall may be nil.
func (u *uninstall) dropHeld(ctx context.Context) {
	if u == nil || !u.Foreground || !u.hasHooks {
		return
	}
	for _, obj := range slices.Concat(u.supporting(), u.last.HookObjects()) {
		if obj.Name == "" || obj.Keep {
			continue
		}
		if _, err := u.objects.Remove(ctx, obj); err != nil {
			u.leave(fmt.Sprintf("%s may stay in namespace %s", obj.Ref, obj.Namespace), err)
		}
	}
}

func (u *uninstall) supporting() []manifest.Object {
	return slices.DeleteFunc(slices.Clone(u.last.Objects), func(obj manifest.Object) bool {
		return !slices.Contains(supportingKinds, obj.Kind) || !u.Identity.Reaches(obj.Ref) || obj.Keep
	})
}

// runHooks stores the failure of a hook, so that it holds the deletion up across a restart too.
func (u *uninstall) runHooks(ctx context.Context, event record.Event) error {
	if !u.hasHooks || u.hooks.HasRun(event) {
		return nil
	}
	err := u.hooks.Run(ctx, event)
	if problem, ok := errors.AsType[*status.Problem](err); ok && record.Holds(problem) {
		u.note.Hook, u.note.DeleteFailure = nil, u.problemOf(err)
		if err := u.store.Save(ctx, u.last.body, u.note); err != nil {
			return err
		}
		u.hooks.CleanUp(ctx)
	}
	return err
}

// deleteObjects deletes those of the last revision, and those that an unfinished upgrade had yet to prune.
func (u *uninstall) deleteObjects(ctx context.Context) error {
	deleted := map[manifest.Ref]*mirror.Object{}
	for _, obj := range u.last.InUninstallOrder() {
		live, err := u.objects.Remove(ctx, obj)
		if err != nil && (!u.isGuess || !status.LacksRight(err)) {
			return err
		}
		if err == nil && live != nil && u.Controls.UninstallWait {
			deleted[obj.Ref] = live
		}
	}
	for ref, live := range deleted {
		if err := u.hooks.AwaitDeletion(ctx, ref, live); err != nil {
			return err
		}
	}
	return u.objects.Prune(ctx)
}

// settleHookObjects leaves the hooks that are to stay without an owner reference, which
// the SDK and 0.1.0 gave them, and deletes the others where the garbage collector will not.
func (u *uninstall) settleHookObjects(ctx context.Context) error {
	for _, obj := range u.last.HookObjects() {
		if obj.Name != "" && (obj.Keep && u.Identity.Reaches(obj.Ref) || u.Foreground) {
			if _, err := u.objects.Remove(ctx, obj); err != nil && !status.LacksRight(err) {
				return err
			}
		}
	}
	if u.Foreground {
		return u.hooks.RemoveGenerated(ctx)
	}
	return nil
}

// sweep deletes what the garbage collector cannot reach. Anyone who can edit the
// resource can edit its inventory, so each object has to name the resource too.
func sweep(ctx context.Context, a *action, inventory []manifest.Ref) error {
	for _, ref := range inventory {
		live, err := a.client.Children.Get(ctx, ref)
		if err == nil && live != nil && a.Identity.Marks(live) && !manifest.Kept(live) && !record.IsLastingHook(ref, live.Annotations) {
			err = a.client.Children.Delete(ctx, ref, live)
		}
		if a.lostRight(err) {
			a.leave(strings.TrimSuffix(fmt.Sprintf("%s stays in namespace %s", ref, ref.Namespace), " in namespace "), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
