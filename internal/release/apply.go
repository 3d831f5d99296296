package release

import (
	"bytes"
	"context"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// applier takes the cluster from the revisions that were applied to the target.
// An object that is the same in all of them is not even read: drift repair looks after it.
type applier struct {
	client  child.Client
	owner   manifest.Owner
	lookups *lookup.Recorder

	// applied starts with the deployed revision, if hasDeployed, and goes on with failed ones.
	applied     []*Revision
	hasDeployed bool
	target      []manifest.Object
	force       bool
	isRollback  bool
	// inherited is whether the helm CLI may have made a revision. It leaves no mark on its hooks.
	inherited bool
	// recheck is whether a rejection was let through, in the hope that a hook removes its cause.
	recheck bool
}

// rulingKinds decide what the API server accepts. Helm applies them ahead of what they rule.
var rulingKinds = []string{"ResourceQuota", "LimitRange", "CustomResourceDefinition"}

// check asks the API server whether it would take every change, so that a
// rejection leaves nothing half applied.
func (a *applier) check(ctx context.Context, hooksToCome bool) error {
	dry := *a
	dry.client = a.client.DryRun()
	for _, obj := range a.changed() {
		switch err := dry.write(ctx, obj); {
		case err == nil && slices.Contains(rulingKinds, obj.Kind):
			return nil // What follows would be judged by the old rules.
		case err == nil:
		case apierrors.IsNotFound(err), obj.Is("", "Pod") && apierrors.IsForbidden(err):
			// It needs a namespace, a role or an account that an earlier object brings.
		case apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook"):
			// That is no verdict, and this may be the upgrade that repairs the webhook.
		case hooksToCome && isImmutable(err):
			a.recheck = true
		default:
			return err
		}
	}
	return dry.prune(ctx)
}

func isImmutable(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeForbidden) || apierrors.IsInvalid(err) && strings.Contains(err.Error(), "immutable")
}

func (a *applier) apply(ctx context.Context) error {
	for _, obj := range a.changed() {
		if err := a.write(ctx, obj); err != nil {
			return err
		}
	}
	return a.prune(ctx)
}

func (a *applier) changed() []manifest.Object {
	return slices.DeleteFunc(slices.Clone(a.target), func(obj manifest.Object) bool {
		versions := a.versionsOf(obj)
		return a.hasDeployed && len(versions) == len(a.applied) &&
			!slices.ContainsFunc(versions, func(old manifest.Object) bool { return !bytes.Equal(old.JSON, obj.JSON) })
	})
}

func (a *applier) versionsOf(obj manifest.Object) []manifest.Object {
	var versions []manifest.Object
	for _, revision := range a.applied {
		if i := indexOf(revision.Objects, obj); i >= 0 {
			versions = append(versions, revision.Objects[i])
		}
	}
	return versions
}

func indexOf(objects []manifest.Object, obj manifest.Object) int {
	return slices.IndexFunc(objects, func(other manifest.Object) bool { return other.Name == obj.Name && other.ID() == obj.ID() })
}

// write creates or updates one object, starting with whichever is more likely to be right.
func (a *applier) write(ctx context.Context, obj manifest.Object) error {
	if len(a.versionsOf(obj)) > 0 {
		live, err := a.client.Find(ctx, obj.Ref)
		if err != nil {
			return err
		}
		if live != nil {
			if err := a.update(ctx, obj, live); !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	desired, err := a.owner.Desired(obj, nil)
	if err != nil {
		return err
	}
	_, createErr := a.client.Create(ctx, obj.Ref, desired)
	if createErr == nil || !isFinal(createErr) && !apierrors.IsAlreadyExists(createErr) {
		return createErr
	}
	// A quota or a port that the object itself takes up is refused before its name is.
	live, err := a.client.Get(ctx, obj.Ref)
	if err != nil || live == nil {
		return createErr
	}
	return a.update(ctx, obj, live)
}

func (a *applier) update(ctx context.Context, obj manifest.Object, live *unstructured.Unstructured) error {
	if err := a.requireOwn(obj, live); err != nil {
		return err
	}
	desired, err := a.owner.Desired(obj, live)
	if err != nil {
		return err
	}
	previous := desired
	if versions := a.versionsOf(obj); len(versions) > 0 {
		if previous, err = child.Union(versions); err != nil {
			return err
		}
	}
	if err := a.client.KeepAutoscaledCount(a.owner, obj.Ref, a.target, desired, live); err != nil {
		return err
	}
	if a.force {
		return a.client.Replace(ctx, obj.Ref, desired, live)
	}
	patch, err := child.ThreeWay(previous, desired, live)
	if err == nil && patch.Data != nil {
		_, err = a.client.Patch(ctx, obj.Ref, patch)
	}
	return err
}

// requireOwn refuses an object of someone else's.
func (a *applier) requireOwn(obj manifest.Object, live *unstructured.Unstructured) error {
	// The hooks of the SDK and of the helm CLI lack the release's annotations.
	_, isHook := live.GetAnnotations()[helmrelease.HookAnnotation]
	wasHook := obj.Hook && isHook && (a.inherited || a.owner.Marks(live))
	if a.owner.MayTake(live, wasHook || a.wasDeployed(obj)) {
		return nil
	}
	if err := a.lookups.Depend(obj.Ref, live); err != nil {
		return err
	}
	return a.owner.Conflict(obj.Ref, live)
}

// findConflict refuses the target if an object that is new to it has a name that is taken.
// One that appears after this look is still safe, since its create fails.
func (a *applier) findConflict(ctx context.Context) error {
	for _, obj := range a.target {
		if a.wasDeployed(obj) {
			continue
		}
		live, err := a.client.Peek(ctx, obj.Ref)
		if err == nil && live != nil {
			err = a.requireOwn(obj, live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) wasDeployed(obj manifest.Object) bool {
	return a.hasDeployed && indexOf(a.applied[0].Objects, obj) >= 0
}

// prune deletes what the target no longer has. A claim on storage goes only if
// an upgrade drops it from a revision that was deployed: no failure costs data.
func (a *applier) prune(ctx context.Context) error {
	seen := slices.Clone(a.target)
	for i, revision := range a.applied {
		for _, obj := range slices.Backward(revision.Objects) {
			if indexOf(seen, obj) >= 0 {
				continue
			}
			seen = append(seen, obj)
			if obj.Is("", "PersistentVolumeClaim") && (a.isRollback || i > 0 || !a.hasDeployed) {
				continue
			}
			if _, err := a.remove(ctx, obj); err != nil {
				return err
			}
		}
	}
	return nil
}

// remove deletes an object of the release, and returns what it deleted. One
// with the keep policy is cut loose instead, and someone else's is left.
func (a *applier) remove(ctx context.Context, obj manifest.Object) (*unstructured.Unstructured, error) {
	live, err := a.client.Get(ctx, obj.Ref)
	if err != nil || live == nil || !a.owner.Owns(live) {
		return nil, err
	}
	if obj.Keep || manifest.Kept(live) {
		return nil, a.disown(ctx, obj.Ref, live)
	}
	return live, a.client.Delete(ctx, obj.Ref, live)
}

func (a *applier) disown(ctx context.Context, ref manifest.Ref, live *unstructured.Unstructured) error {
	if !a.owner.IsReferencedBy(live) {
		return nil
	}
	_, err := a.client.Patch(ctx, ref, child.MetadataPatch{
		ResourceVersion: live.GetResourceVersion(),
		OwnerReferences: new(a.owner.References(live.GetOwnerReferences(), false)),
	}.Patch())
	if apierrors.IsConflict(err) {
		return ErrStale
	}
	return err
}
