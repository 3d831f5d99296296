package release

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/annotation"
	"example.com/webapp-operator/internal/digest"
	"example.com/webapp-operator/internal/manifest"
)

// Helm runs each hook as: delete the last one, create, wait, and maybe delete.
// These are those steps, made safe to repeat: a hook that an interrupted run of
// the same attempt created is picked up, and one that it saw succeed is skipped.

// hookState is what a run knows of its hooks.
type hookState struct {
	// after is whether the pre- hooks are behind. One object can be both a pre- and a post- hook.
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

func (h *hookState) key(obj manifest.Object) string {
	name := obj.Name
	if name == "" {
		name = digest.Of(obj.JSON)
	}
	return fmt.Sprintf("%s/%s/%s/%s", h.phase(), obj.Kind, obj.Namespace, name)
}

func (h *hookState) phase() string {
	if h.after {
		return "post"
	}
	return "pre"
}

// runsToCompletion reports whether Helm waits for a hook of this kind.
func runsToCompletion(ref manifest.Ref) bool { return ref.Is("batch", "Job") || ref.Is("", "Pod") }

func (r *run) stamp() string { return r.note.Attempt + "-" + r.hooks.phase() }

func (r *run) isDone(obj manifest.Object) bool {
	return slices.Contains(r.note.DoneHooks, r.hooks.key(obj))
}

func (r *run) deleteHook(obj manifest.Object) error {
	live := r.hooks.created[r.hooks.key(obj)]
	if live == nil {
		if obj.Name == "" || r.isDone(obj) && !r.hooks.skipped[r.hooks.key(obj)] {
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
		r.hooks.skipped[r.hooks.key(obj)] = true
		return nil
	}
	if runsToCompletion(obj.Ref) && obj.Name != "" {
		r.note.Hook = &obj.Ref
		if err := r.saveNote(); err != nil {
			return err
		}
	}
	live, err := r.placeHook(obj)
	if r.note.Action == Uninstall && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil // It can never run, and must not hold the namespace up.
	}
	r.hooks.created[r.hooks.key(obj)] = live
	return err
}

func (r *run) placeHook(obj manifest.Object) (*unstructured.Unstructured, error) {
	desired, err := r.Owner.Desired(obj, nil)
	if err != nil {
		return nil, err
	}
	manifest.Annotate(desired, annotation.Attempt, r.stamp())
	live, createErr := r.client.Children.Create(r.ctx, obj.Ref, desired)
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
	return r.client.Children.Create(r.ctx, obj.Ref, desired)
}

func (r *run) awaitHook(obj manifest.Object) error {
	live := r.hooks.created[r.hooks.key(obj)]
	if live == nil || !runsToCompletion(obj.Ref) {
		return nil
	}
	if err := r.awaitCompletion(refOf(obj, live), live); err != nil {
		return err
	}
	r.note.Hook, r.note.DoneHooks = nil, append(r.note.DoneHooks, r.hooks.key(obj))
	return r.saveNote()
}
