// Package hook runs a revision's hooks as Helm does, and makes that safe to repeat.
//
// Each hook is deleted if it is there, created, waited for if it is a Job or a Pod, and then deleted
// as its policy says. Every object carries the attempt that made it, and the note lists those that have
// succeeded. So an attempt that is resumed after a crash picks up the hook that was running, and skips those that are done.
package hook

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/record"
)

const (
	// maxRanOnce is how many run-once hooks a release remembers.
	maxRanOnce = 50
	// cleanUpPatience bounds a deletion that nothing else can cancel.
	cleanUpPatience = 5 * time.Second
)

// Runner runs the hooks of one revision.
type Runner struct {
	Waiter
	Pods    corev1client.PodsGetter
	Clock   clock.PassiveClock
	Owner   manifest.Owner
	Objects *apply.Applier
	Timeout time.Duration

	// History is the revisions before this one.
	History record.History
	Body    *record.Body
	// Note is the attempt's, and Save stores it with Body.
	Note *record.Note
	Save func(context.Context) error
	// Redact masks Secret data in a pod's log.
	Redact func(string) string
	// IsRandom, if set, reports whether the chart renders a hook's object differently each time.
	IsRandom func(manifest.Object) bool

	// made holds each object that this runner created or picked up, by its key.
	made map[string]*mirror.Object
	// afterFailure is what CleanUp deletes, and generated what RemoveGenerated does.
	afterFailure, generated []step
}

// step is one object of a hook, at one event.
type step struct {
	manifest.Object
	hook record.Hook
	// phase is the event as notes spell it, and key names the step within an attempt.
	phase, key string
}

// failing returns the failure of the step's Job or Pod, where how is the rest of a sentence about that.
func (s step) failing(ref manifest.Ref, how string) error {
	if s.phase == string(record.Test) {
		return status.Failing(status.TestFailed, "Test %s %s. %s", ref, how, record.HowToRetry)
	}
	return status.Failing(status.HookFailed, "Hook %s %s. %s", ref, how, record.HowToRetry)
}

func (r *Runner) stepsOf(hook record.Hook, event record.Event) []step {
	phase := PhaseOf(r.Note.Action, event)
	var steps []step
	for _, obj := range hook.Objects {
		steps = append(steps, step{obj, hook, phase, phase + "/" + nameOf(obj, r.Objects.Target)})
	}
	return steps
}

// PhaseOf returns an event as notes spell it. The note's DoneHooks list it once all its hooks have run.
func PhaseOf(action record.Action, event record.Event) string {
	switch event {
	case action.Before():
		return "pre-" + string(action)
	case action.After():
		return "post-" + string(action)
	}
	return string(event)
}

// nameOf names a template's only Job by the template, since the Job's own name may differ with each render.
func nameOf(obj manifest.Object, revision *record.Revision) string {
	if record.RunsToCompletion(obj.Ref) && revision.JobsIn(obj.Template) == 1 {
		return obj.Template
	}
	return obj.Kind + "/" + obj.Namespace + "/" + cmp.Or(obj.Name, digest.Of(obj.JSON))
}

// OnceKey returns what Note.RanOnce lists a hook's object as.
func OnceKey(ref manifest.Ref) string { return digest.Of(ref.Kind, ref.Namespace, ref.Name)[:12] }

// RunsOnce reports whether a hook's object has the annotation run-once.
func RunsOnce(obj manifest.Object) bool {
	return obj.Name != "" && gjson.GetBytes(obj.JSON, "metadata.annotations."+gjson.Escape(annotation.RunOnce)).Str == "true"
}

// Succeeded reports whether the note of a revision lists one of its hooks as done.
func Succeeded(revision *record.Revision, note *record.Note, ref manifest.Ref) bool {
	return slices.ContainsFunc(revision.HookObjects(), func(obj manifest.Object) bool {
		return obj.ID() == ref.ID() && slices.ContainsFunc(note.DoneHooks, func(key string) bool { return strings.HasSuffix(key, "/"+nameOf(obj, revision)) })
	})
}

func (r *Runner) isDone(s step) bool {
	return slices.Contains(r.Note.DoneHooks, s.key) || RunsOnce(s.Object) && slices.Contains(r.Note.RanOnce, OnceKey(s.Ref))
}

// HasRun reports whether all hooks of an event have run in this attempt.
func (r *Runner) HasRun(event record.Event) bool {
	return slices.Contains(r.Note.DoneHooks, PhaseOf(r.Note.Action, event))
}

// MayChangeCluster reports whether a hook of the event is still to run that could alter what the API server accepts.
func (r *Runner) MayChangeCluster(event record.Event) bool {
	return !r.HasRun(event) && slices.ContainsFunc(r.Objects.Target.HooksFor(event), func(hook record.Hook) bool {
		return slices.ContainsFunc(r.stepsOf(hook, event), func(s step) bool { return !r.isDone(s) && !isHarmless(s.Object) })
	})
}

// AnyMayChangeCluster is MayChangeCluster for a caller that does not know which hooks have run.
func AnyMayChangeCluster(hooks []record.Hook) bool {
	return slices.ContainsFunc(hooks, func(hook record.Hook) bool {
		return slices.ContainsFunc(hook.Objects, func(obj manifest.Object) bool { return !isHarmless(obj) })
	})
}

// isHarmless reports whether a hook is a ServiceAccount, or runs pods that have no token for the API server.
func isHarmless(obj manifest.Object) bool {
	tokens := gjson.GetManyBytes(obj.JSON, "spec.automountServiceAccountToken", "spec.template.spec.automountServiceAccountToken")
	return obj.Is("", "ServiceAccount") || record.RunsToCompletion(obj.Ref) && (tokens[0].Raw == "false" || tokens[1].Raw == "false")
}

// Run runs the hooks of an event. If one fails, the error is a Problem with the reason HookFailed or TestFailed,
// and the caller calls CleanUp once it has stored that.
func (r *Runner) Run(ctx context.Context, event record.Event) error {
	var succeeded, toDelete []step
	for _, hook := range r.Objects.Target.HooksFor(event) {
		steps := r.stepsOf(hook, event)
		r.Body.SetHookPhase(hook, record.HookRunning, r.Clock.Now())
		if err := r.runHook(ctx, slices.DeleteFunc(slices.Clone(steps), r.isDone)); err != nil {
			r.Body.SetHookPhase(hook, record.HookFailed, r.Clock.Now())
			r.planCleanUp(err, steps, succeeded)
			return err
		}
		r.Body.SetHookPhase(hook, record.HookSucceeded, r.Clock.Now())
		succeeded = append(succeeded, steps...)
		if hook.Delete.OnSuccess {
			toDelete = slices.Concat(steps, toDelete) // Helm deletes the last hook first, but the items of a List in their order.
		}
	}
	for _, s := range toDelete {
		deleted, err := r.discard(ctx, s)
		if err == nil {
			err = r.awaitGone(ctx, s, deleted)
		}
		if err != nil {
			return err
		}
	}
	if len(succeeded) > 0 && !r.HasRun(event) {
		r.Note.DoneHooks = append(slices.Clip(r.Note.DoneHooks), PhaseOf(r.Note.Action, event))
	}
	return nil
}

// runHook creates all objects of a hook before it waits for any, as Helm does with a List.
func (r *Runner) runHook(ctx context.Context, steps []step) error {
	if r.made == nil {
		r.made = map[string]*mirror.Object{}
	}
	if err := r.clearList(ctx, steps); err != nil {
		return err
	}
	for i := range steps {
		s := &steps[i]
		err := r.locate(ctx, s)
		if err == nil {
			r.made[s.key], err = r.place(ctx, *s)
		}
		if r.Note.Action == record.Uninstall && (meta.IsNoMatchError(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)) {
			return nil // It can never run, and must not hold the deletion up.
		}
		if err != nil {
			return err
		}
		if s.Name == "" && !s.Keep {
			r.generated = append(r.generated, *s)
		}
	}
	for _, s := range steps {
		if !record.RunsToCompletion(s.Ref) {
			r.noteRanOnce(s)
			continue
		}
		if err := r.noteAwaited(ctx, s, r.made[s.key].Name); err != nil {
			return err
		}
		if err := r.awaitCompletion(ctx, s, r.made[s.key]); err != nil {
			return err
		}
		r.noteDone(s)
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// noteAwaited writes down which Job or Pod is being waited for, as soon as it has a name.
func (r *Runner) noteAwaited(ctx context.Context, s step, name string) error {
	awaited := record.AwaitedHook{Ref: s.Ref, Key: s.key}
	if awaited.Name = name; name == "" || !record.RunsToCompletion(s.Ref) || r.Note.Hook != nil && *r.Note.Hook == awaited {
		return nil
	}
	r.Note.Hook = &awaited
	return r.Save(ctx)
}

func (r *Runner) noteDone(s step) {
	r.Note.Hook, r.Note.DoneHooks = nil, append(slices.Clip(r.Note.DoneHooks), s.key)
	r.noteRanOnce(s)
}

func (r *Runner) noteRanOnce(s step) {
	if RunsOnce(s.Object) {
		r.Note.RanOnce = append([]string{OnceKey(s.Ref)}, r.Note.RanOnce[:min(len(r.Note.RanOnce), maxRanOnce-1)]...)
	}
}

func (r *Runner) planCleanUp(err error, failed, succeeded []step) {
	if problem, ok := errors.AsType[*status.Problem](err); !ok || !record.Holds(problem) {
		return // The hook may well be running.
	}
	r.afterFailure = slices.Concat(
		slices.DeleteFunc(failed, func(s step) bool { return !s.hook.Delete.OnFailure }),
		slices.DeleteFunc(succeeded, func(s step) bool { return !s.hook.Delete.OnSuccess }),
	)
}

// CleanUp deletes what the policies say after a hook has failed. It comes after the failure
// is stored, or a crash between the two would leave no trace of the hook, which would run again.
//
// Whoever sees that failure may answer it at once, and so end ctx. That ends only the waits, since no later step would make the deletions.
// An object that cannot be deleted stays, and is replaced when its hook is next to run.
func (r *Runner) CleanUp(ctx context.Context) {
	for _, s := range r.afterFailure {
		lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
		deleted, err := r.discard(lasting, s)
		cancel()
		if err != nil {
			return
		}
		// A rollback may be due, which must not wait out the timeout of one object after another.
		if err := r.awaitGone(ctx, s, deleted); err != nil && ctx.Err() == nil {
			return
		}
	}
}

// Conclude waits for the hook that an interrupted attempt left running, and notes how it ended, since the next
// render may give it another name. With drop it deletes the hook instead, so that it cannot start later.
func (r *Runner) Conclude(ctx context.Context, drop bool) error {
	awaited := r.Note.Hook
	if r.Note.Hook = nil; awaited == nil {
		return nil
	}
	s, earlier := r.find(awaited)
	live, err := r.Client.Get(ctx, awaited.Ref)
	if err != nil || live == nil || live.Annotations[annotation.Attempt] != r.stamp(s) {
		return err
	}
	if drop {
		return r.Client.Delete(ctx, awaited.Ref, live)
	}
	r.made = map[string]*mirror.Object{s.key: live}
	if err := r.awaitCompletion(ctx, s, live); err != nil {
		r.planCleanUp(err, []step{s}, earlier)
		return err
	}
	r.noteDone(s)
	return nil
}

// find returns the step that a note names, and those before it.
func (r *Runner) find(awaited *record.AwaitedHook) (found step, earlier []step) {
	event := r.Note.Action.Before()
	if awaited.IsAfter() {
		event = r.Note.Action.After()
	}
	if phase, _, _ := strings.Cut(awaited.Key, "/"); slices.Contains(r.Note.Deferred, record.Event(phase)) {
		event = record.Event(phase)
	}
	for _, hook := range r.Objects.Target.HooksFor(event) {
		for _, s := range r.stepsOf(hook, event) {
			if s.key == awaited.Key {
				return s, earlier
			}
			earlier = append(earlier, s)
		}
	}
	return step{Object: manifest.Object{Ref: awaited.Ref}, phase: PhaseOf(r.Note.Action, event), key: awaited.Key}, nil
}
