package crd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/discovery"
)

// ForWatch returns the CRD of a watch's kind, and notes on what it leaves open. Of kind it takes the names and the scope.
func ForWatch(watch *watches.Watch, kind Kind, storeDefaults bool) (*apiextensionsv1.CustomResourceDefinition, []string, error) {
	source := watch.Chart.Copy()
	spec, notes, err := SpecSchema(source, storeDefaults)
	if err != nil {
		return nil, nil, err
	}
	if source.Schema == nil {
		notes = append(notes, "the chart has no values.schema.json, so the spec is open")
	}
	for _, each := range watch.Defaults {
		if !HasField(spec, each.Path) {
			return nil, nil, fmt.Errorf("its schema has no %s, for which the watch has a default; such a path begins within the spec", each.Path)
		}
	}
	kind.Group, kind.Version, kind.Kind, kind.Outputs = watch.GVK.Group, watch.GVK.Version, watch.GVK.Kind, watch.Outputs
	kind.Spec, kind.Description = spec, source.Metadata.Description
	kind.Spec.Description = cmp.Or(spec.Description, "The values of the chart "+source.Name()+".")
	kind.Plural = cmp.Or(kind.Plural, Plural(kind.Kind))
	return Define(kind), notes, nil
}

// DefineKind creates or replaces the CRD of a watch with defineCRD, and reports whether it did or, in a dry run, would.
// Whatever rules that out is a *RefusedError, a missing right too. A CRD that is someone else's or newer is left alone.
func (i *Installer) DefineKind(ctx context.Context, watch *watches.Watch, apis *discovery.Snapshot, dryRun bool) (changed bool, err error) {
	want, err := i.definition(ctx, watch, apis)
	if err == nil {
		_, changed, err = i.ensure(ctx, want, permission{replace: true, insist: true, dryRun: dryRun})
	}
	if owned, isOwned := errors.AsType[*OwnedError](err); isOwned {
		i.logOnce("Leaving the CRD as it is: it belongs to "+owned.Owner, owned.Name)
		return false, nil
	}
	return changed, err
}

// definition returns the CRD that the key defineCRD asks for. It has the chart's version, so that no older chart replaces it, and
// keeps what no chart can say from the CRD that is there: its names, its scope and its scale subresource.
// It stores no defaults, since those would reach every resource at once.
func (i *Installer) definition(ctx context.Context, watch *watches.Watch, apis *discovery.Snapshot) (*apiextensionsv1.CustomResourceDefinition, error) {
	served, _ := apis.AnyVersion(watch.GVK) // A kind that is not served has no plural yet.
	want, _, err := ForWatch(watch, Kind{Plural: served.Resource, StatusManifest: true}, false)
	if err != nil {
		return nil, &RefusedError{watch.GVK.Kind, err.Error()}
	}
	want.Annotations = map[string]string{VersionAnnotation: watch.Chart.Version()}
	live, err := i.definitions.Get(ctx, want.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return want, nil
	case apierrors.IsForbidden(err):
		return nil, &RefusedError{want.Name, err.Error()}
	case err != nil:
		return nil, err
	}
	want.Spec.Names, want.Spec.Scope = live.Spec.Names, live.Spec.Scope
	for _, version := range live.Spec.Versions {
		if version.Name == watch.GVK.Version && version.Subresources != nil {
			want.Spec.Versions[0].Subresources.Scale = version.Subresources.Scale
		}
	}
	return want, nil
}

// Plural returns the usual name of a kind's resource.
func Plural(kind string) string {
	switch noun := strings.ToLower(kind); {
	case regexp.MustCompile(`(s|x|z|ch|sh)$`).MatchString(noun):
		return noun + "es"
	case regexp.MustCompile(`[^aeiou]y$`).MatchString(noun):
		return strings.TrimSuffix(noun, "y") + "ies"
	default:
		return noun + "s"
	}
}
