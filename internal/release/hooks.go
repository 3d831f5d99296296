package release

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Helm runs each hook as: delete the last one, create, wait, and maybe delete.
// These are those steps, made safe to repeat: a hook that an interrupted run of
// the same attempt created is picked up, and one that it saw succeed is skipped.

// hookState is what a run knows of its hooks.
type hookState struct {
	// after is whether the pre- hooks are behind.
	after bool
	// created holds each hook that is in the cluster, by key.
	created map[string]*unstructured.Unstructured
	// skipped holds the keys of hooks that were passed over as done.
	skipped map[string]bool
	// deleted holds what the run has deleted, to wait for.
	deleted map[manifest.ID]*unstructured.Unstructured
}

func newHookState() hookState {
	return hookState{
		created: map[string]*unstructured.Unstructured{},
		skipped: map[string]bool{},
		deleted: map[manifest.ID]*unstructured.Unstructured{},
	}
}

// hookKey names a hook within an attempt. One object can be a hook of several
// events. A template's only Job goes by the template, since its name may differ with each render.
func (r *run) hookKey(obj manifest.Object) string {
	name := obj.Kind + "/" + obj.Namespace + "/" + cmp.Or(obj.Name, digest.Of(obj.JSON))
	jobs := map[string][]manifest.Object{}
	for _, hook := range r.release.Hooks {
		if objects := r.parsed[hook.Manifest]; len(objects) > 0 && runsToCompletion(objects[0].Ref) {
			jobs[hook.Path] = append(jobs[hook.Path], objects...)
		}
	}
	for template, objects := range jobs {
		if len(objects) == 1 && objects[0].Ref == obj.Ref && bytes.Equal(objects[0].JSON, obj.JSON) {
			name = template
		}
	}
	return r.event() + "/" + name
}

const afterPrefix = "post-"

func (r *run) event() string {
	if r.hooks.after {
		return afterPrefix + string(r.note.Action)
	}
	return "pre-" + string(r.note.Action)
}

// runsToCompletion reports whether Helm waits for a hook of this kind.
func runsToCompletion(ref manifest.Ref) bool { return ref.Is("batch", "Job") || ref.Is("", "Pod") }

func (r *run) stamp() string { return r.note.Attempt + "-" + r.event() }

func (r *run) isDone(obj manifest.Object) bool {
	return slices.Contains(r.note.DoneHooks, r.hookKey(obj))
}

func (r *run) deleteHook(obj manifest.Object) error {
	if r.failure != nil && !isFinal(r.failure) {
		return nil // Helm is cleaning up after a hook that may well be running.
	}
	live := r.hooks.created[r.hookKey(obj)]
	if live == nil {
		if obj.Name == "" || r.isDone(obj) && !r.hooks.skipped[r.hookKey(obj)] {
			return nil
		}
		var err error
		if live, err = r.client.Children.Get(r.ctx, obj.Ref); err != nil || live == nil {
			return err
		}
		if err := r.applier.requireOwn(obj, live); err != nil {
			return err
		}
		if live.GetAnnotations()[annotation.Attempt] == r.stamp() && !r.isDone(obj) {
			return nil
		}
	}
	return r.deleteAndRemember(obj, live)
}

func (r *run) deleteAndRemember(obj manifest.Object, live *unstructured.Unstructured) error {
	r.hooks.deleted[obj.ID()] = live
	return r.client.Children.Delete(r.ctx, refOf(obj, live), live)
}

// refOf names live, which may have been created with generateName.
func refOf(obj manifest.Object, live metav1.Object) manifest.Ref {
	ref := obj.Ref
	ref.Name = live.GetName()
	return ref
}

func (r *run) createHook(obj manifest.Object) error {
	if r.isDone(obj) {
		r.hooks.skipped[r.hookKey(obj)] = true
		return nil
	}
	if err := r.noteHook(obj, obj.Ref); err != nil {
		return err
	}
	live, err := r.placeHook(obj)
	if r.note.Action == Uninstall && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil // It can never run, and must not hold the namespace up.
	}
	if r.hooks.created[r.hookKey(obj)] = live; err != nil || obj.Name != "" {
		return err
	}
	return r.noteHook(obj, refOf(obj, live))
}

// noteHook writes down which Job or Pod is being waited for, as soon as it has a name.
func (r *run) noteHook(obj manifest.Object, ref manifest.Ref) error {
	if !runsToCompletion(ref) || ref.Name == "" {
		return nil
	}
	r.note.Hook = &AwaitedHook{Ref: ref, Key: r.hookKey(obj)}
	return r.saveNote()
}

func (r *run) placeHook(obj manifest.Object) (*unstructured.Unstructured, error) {
	desired, err := r.Owner.Desired(obj, nil)
	if err != nil {
		return nil, err
	}
	manifest.Annotate(desired, annotation.Attempt, r.stamp())
	live, createErr := child.Decoded(r.client.Children.Create(r.ctx, obj.Ref, desired))
	if !apierrors.IsAlreadyExists(createErr) {
		return live, createErr
	}
	if live, err = r.client.Children.Get(r.ctx, obj.Ref); err != nil || live == nil {
		return nil, createErr
	}
	if err := r.applier.requireOwn(obj, live); err != nil || live.GetAnnotations()[annotation.Attempt] == r.stamp() {
		return live, err
	}
	// An earlier attempt left it, and the delete policy does not clear the way. Helm would fail for ever.
	if !runsToCompletion(obj.Ref) {
		return live, r.applier.update(r.ctx, obj, live)
	}
	if err := r.deleteAndRemember(obj, live); err != nil {
		return nil, err
	}
	if err := r.awaitDeletion(obj); err != nil {
		return nil, err
	}
	return child.Decoded(r.client.Children.Create(r.ctx, obj.Ref, desired))
}

func (r *run) awaitHook(obj manifest.Object) error {
	live := r.hooks.created[r.hookKey(obj)]
	if live == nil || !runsToCompletion(obj.Ref) {
		return nil
	}
	if err := r.awaitCompletion(refOf(obj, live), live); err != nil {
		return err
	}
	r.note.Hook, r.note.DoneHooks = nil, append(r.note.DoneHooks, r.hookKey(obj))
	return r.saveNote()
}
