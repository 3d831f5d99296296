package diff

import (
	"context"
	"reflect"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/release"
)

// change is one object before and after. Either side is nil where the object does not exist.
type change struct {
	ref           manifest.Ref
	before, after *unstructured.Unstructured
}

// plan works out the changes of one resource.
type plan struct {
	Cluster
	owner    manifest.Owner
	deployed []manifest.Object
	// deployedValues may hold credentials that only the live objects still show.
	deployedValues map[string]any
	preview        release.Preview
}

func (p *plan) changes(ctx context.Context) ([]change, error) {
	var changes []change
	for _, obj := range p.preview.Objects {
		live, err := p.read(ctx, obj.Ref)
		if err != nil {
			return nil, err
		}
		next, err := p.write(ctx, obj, live)
		if err != nil {
			return nil, err
		}
		if c := (change{obj.Ref, trim(live), trim(next)}); !reflect.DeepEqual(c.before, c.after) {
			changes = append(changes, c)
		}
	}
	for _, obj := range p.deployed {
		if obj.Keep || find(p.preview.Objects, obj.Ref) != nil {
			continue
		}
		live, err := p.read(ctx, obj.Ref)
		if err != nil {
			return nil, err
		}
		if live != nil && p.owner.Owns(live) && !manifest.Kept(live) {
			changes = append(changes, change{ref: obj.Ref, before: trim(live)})
		}
	}
	return changes, nil
}

func (p *plan) read(ctx context.Context, ref manifest.Ref) (*unstructured.Unstructured, error) {
	live, err := p.objects.Get(ctx, ref)
	if live != nil && ref.Is("", "Secret") {
		p.preview.Secrets.AddSecret(live.Object)
	}
	return live, err
}

// write returns the object as it would be after the operator's write.
func (p *plan) write(ctx context.Context, obj manifest.Object, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if live == nil {
		return p.create(ctx, obj)
	}
	deployed := find(p.deployed, obj.Ref)
	if !p.owner.MayTake(live, deployed != nil) {
		return nil, p.owner.Conflict(obj.Ref, live)
	}
	desired, err := p.owner.Desired(obj, live)
	if err != nil {
		return nil, err
	}
	desired.SetOwnerReferences(live.GetOwnerReferences()) // Changing them takes rights that a user may lack.
	previous := desired
	if deployed != nil {
		if previous, err = deployed.Unstructured(); err != nil {
			return nil, err
		}
	}
	if err := p.objects.KeepAutoscaledCount(p.owner, obj.Ref, p.preview.Objects, desired, live); err != nil {
		return nil, err
	}
	patch, err := child.ThreeWay(previous, desired, live)
	if err != nil || patch.Data == nil {
		return live, err
	}
	return child.Decoded(p.objects.Patch(ctx, obj.Ref, patch))
}

func (p *plan) create(ctx context.Context, obj manifest.Object) (*unstructured.Unstructured, error) {
	desired, err := p.owner.Desired(obj, nil)
	if err != nil {
		return nil, err
	}
	desired.SetOwnerReferences(nil)
	// The server's answer is only a check: its defaults would bury what the chart says.
	_, err = p.objects.Create(ctx, obj.Ref, desired)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		err = nil // Its namespace or its CRD may come with the same release.
	}
	return desired, err
}

// hooks returns the hooks that would run, as new objects.
func (p *plan) hooks(isUpgrade bool) ([]change, error) {
	before, after := helmrelease.HookPreInstall, helmrelease.HookPostInstall
	if isUpgrade {
		before, after = helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade
	}
	var changes []change
	for _, hook := range p.preview.Hooks {
		if !slices.Contains(hook.Events, before) && !slices.Contains(hook.Events, after) {
			continue
		}
		objects, err := p.parse(hook.Manifest)
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			created, err := obj.Unstructured()
			if err != nil {
				return nil, err
			}
			changes = append(changes, change{ref: obj.Ref, after: created})
		}
	}
	return changes, nil
}

// trim returns a copy without what the server keeps for itself.
func trim(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if obj == nil {
		return nil
	}
	obj = obj.DeepCopy()
	delete(obj.Object, "status")
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "ownerReferences", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	return obj
}
