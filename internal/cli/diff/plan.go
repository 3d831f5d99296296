package diff

import (
	"context"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/apply"
	"example.com/webapp-operator/internal/release/record"
)

// change is one object before and after. Either side is nil where the object does not exist.
type change struct {
	ref           manifest.Ref
	before, after *unstructured.Unstructured
}

// plan works out the changes of one resource.
type plan struct {
	// client makes only dry runs.
	client child.Client
	owner  manifest.Owner
	// deployed is nil for a first install.
	deployed *record.Revision
	preview  release.Preview
	// runsTests is whether the watch does.
	runsTests bool
}

func (p *plan) changes(ctx context.Context, shipped manifest.Set) ([]change, error) {
	// Changing owner references takes rights that a user may lack.
	objects := apply.New(p.client, p.owner, apply.Change{Deployed: p.deployed, Target: p.preview.Revision, LeaveOwners: true})
	var changes []change
	for _, obj := range p.preview.Objects {
		live, before, err := p.read(ctx, obj.Ref)
		if err != nil {
			return nil, err
		}
		after, err := decoded(objects.WriteOver(ctx, obj, live))
		// Its namespace or its CRD may come with the same release.
		if live == nil && (err == nil || apierrors.IsNotFound(err) || meta.IsNoMatchError(err)) {
			after, err = p.owner.Desired(obj, nil) // The server's answer is only a check: its defaults would bury what the chart says.
		}
		if err != nil {
			return nil, err
		}
		if c := (change{obj.Ref, trim(before), trim(after)}); !reflect.DeepEqual(c.before, c.after) {
			changes = append(changes, c)
		}
	}
	for _, obj := range slices.Backward(objects.Obsolete()) {
		live, before, err := p.read(ctx, obj.Ref)
		if err != nil {
			return nil, err
		}
		if live != nil && !obj.Keep && !shipped.Has(obj.Ref) && p.owner.Owns(live) && !manifest.Kept(live) {
			changes = append(changes, change{ref: obj.Ref, before: trim(before)})
		}
	}
	return changes, nil
}

func (p *plan) read(ctx context.Context, ref manifest.Ref) (*mirror.Object, *unstructured.Unstructured, error) {
	live, err := p.client.Get(ctx, ref)
	content, err := decoded(live, err)
	if content != nil && ref.Is("", "Secret") {
		p.preview.Secrets.AddSecret(content.Object)
	}
	return live, content, err
}

func decoded(live *mirror.Object, err error) (*unstructured.Unstructured, error) {
	if live == nil || err != nil {
		return nil, err
	}
	return live.Unstructured()
}

// hooks returns the hooks that would run, as new objects.
func (p *plan) hooks() ([]change, error) {
	action := record.Install
	if p.deployed != nil {
		action = record.Upgrade
	}
	events := []record.Event{action.Before(), action.After()}
	if p.runsTests {
		events = append(events, record.Test)
		if err := p.preview.Body.AddTestsTo(p.preview.Revision, p.client.APIs.Snapshot().IsClusterScoped); err != nil {
			return nil, err
		}
	}
	var changes []change
	for _, hook := range p.preview.Hooks {
		if !slices.ContainsFunc(hook.Events, func(event record.Event) bool { return slices.Contains(events, event) }) {
			continue
		}
		for _, obj := range hook.Objects {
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
