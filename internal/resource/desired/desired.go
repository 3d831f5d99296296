// Package desired works out what one resource's release should be. It is the only
// place that picks a resource's chart, so everything after it is told, and never asks the watch.
package desired

import (
	"cmp"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/sandbox"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
)

// Resolver resolves the resources of one watch.
type Resolver struct {
	Watch *watches.Watch
	// HomeNamespace is where a resource without a namespace keeps its release.
	HomeNamespace string
	// Defaults are the controls of a resource that has no annotations.
	Defaults annotation.Controls
	// Renderers runs the templates. Without it they run in this process, with no limits.
	Renderers *sandbox.Pool
}

// Memo saves encoding a resource's values again while its spec and its chart stay the same.
type Memo struct {
	// spec and chart are digests. The generation would not do, since after a restore of etcd its numbers are used again.
	spec, chart string
	values      release.Values
}

// Resolve returns what a mirrored resource's release should be. The error says that a control cannot
// be read. The result is usable even then, so that a bad annotation never blocks a deletion.
func (r Resolver) Resolve(resource *mirror.Object, memo *Memo) (release.Desired, error) {
	desired, err := r.withoutValues(resource)
	spec := digest.Of(gjson.GetBytes(resource.JSON, "spec").Raw)
	if memo.spec != spec || memo.chart != desired.Chart.Digest {
		*memo = Memo{spec: spec, chart: desired.Chart.Digest}
		if decoded, err := resource.Unstructured(); err != nil {
			memo.values.Err = err
		} else {
			memo.values = r.valuesOf(decoded, desired)
		}
	}
	desired.Values = memo.values
	return desired, err
}

// ResolveObject is Resolve for a resource from a file or an admission request.
func (r Resolver) ResolveObject(resource *unstructured.Unstructured) (release.Desired, error) {
	desired, err := r.withoutValues(resource)
	desired.Values = r.valuesOf(resource, desired)
	return desired, err
}

func (r Resolver) withoutValues(resource metav1.Object) (release.Desired, error) {
	controls, err := annotation.Parse(resource.GetAnnotations(), r.Defaults)
	source := r.Watch.Chart
	var executor chart.Executor
	if r.Renderers != nil {
		executor = sandbox.Executor{Pool: r.Renderers, Limits: r.Watch.RenderLimits}
	}
	return release.Desired{Chart: source, Executor: executor, Controls: controls, Identity: manifest.Owner{
		GVK:            r.Watch.GVK,
		NamespacedName: types.NamespacedName{Namespace: resource.GetNamespace(), Name: resource.GetName()},
		UID:            resource.GetUID(),
		Release:        types.NamespacedName{Namespace: cmp.Or(resource.GetNamespace(), r.HomeNamespace), Name: release.Name(resource.GetName())},
		Chart:          source.Name(),
		Orphan:         controls.Orphan,
		Account:        r.Watch.ServiceAccount,
	}}, err
}

func (r Resolver) valuesOf(resource *unstructured.Unstructured, desired release.Desired) release.Values {
	values, err := r.Watch.Values(resource)
	if err != nil {
		return release.Values{Err: err}
	}
	return release.NewValues(desired.Chart, desired.Identity.UID, values)
}
