package crd

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

func checkStoredVersions(live, next *apiextensionsv1.CustomResourceDefinition) error {
	for _, version := range live.Status.StoredVersions {
		if schemaOf(next, version) == nil {
			return &RefusedError{live.Name, fmt.Sprintf("it drops version %s, in which objects may be stored", version)}
		}
		if apihelpers.HasServedCRDVersion(live, version) && !apihelpers.HasServedCRDVersion(next, version) {
			return &RefusedError{live.Name, fmt.Sprintf("it stops serving version %s, in which objects may be stored", version)}
		}
	}
	return nil
}

// checkStoredObjects refuses next if it would prune or invalidate an object that is stored.
func (i *Installer) checkStoredObjects(ctx context.Context, live, next *apiextensionsv1.CustomResourceDefinition) error {
	liveStorage, err := apihelpers.GetCRDStorageVersion(live)
	if err != nil {
		return err
	}
	for _, version := range next.Spec.Versions {
		from := version.Name
		if version.Storage && conversionClient(next) == nil {
			// With no conversion, every object's next write squeezes it into this schema.
			from = liveStorage
		}
		before, after := schemaOf(live, from), schemaOf(next, version.Name)
		if before == nil || onlyGrows(*before, *after) {
			continue
		}
		if err := i.checkVersion(ctx, live, from, next, version.Name); err != nil {
			return err
		}
	}
	return nil
}

// checkVersion reads every object in the live version from, and judges it by next's version to.
func (i *Installer) checkVersion(ctx context.Context, live *apiextensionsv1.CustomResourceDefinition, from string, next *apiextensionsv1.CustomResourceDefinition, to string) error {
	if !apihelpers.HasServedCRDVersion(live, from) {
		return nil
	}
	before, err := NewValidator(live, from)
	if err != nil {
		return err
	}
	after, err := NewValidator(next, to)
	if err != nil {
		return err
	}
	objects := i.objects.Resource(schema.GroupVersionResource{Group: live.Spec.Group, Version: from, Resource: live.Spec.Names.Plural})
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return objects.List(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		obj := item.(*unstructured.Unstructured)
		if harm := newFault(before.Admit(ctx, obj.DeepCopy()), after.Admit(ctx, obj.DeepCopy())); harm != nil {
			return &RefusedError{live.Name, describeHarm(obj, harm)}
		}
		return nil
	})
}

// newFault passes over what was wrong with an object already.
func newFault(before, after field.ErrorList) *field.Error {
	for _, fault := range after {
		same := func(old *field.Error) bool { return old.Field == fault.Field && old.Type == fault.Type }
		if !slices.ContainsFunc(before, same) {
			return fault
		}
	}
	return nil
}

// describeHarm quotes no value: the object may be someone else's, and the text goes into a status.
func describeHarm(obj *unstructured.Unstructured, fault *field.Error) string {
	name := obj.GetKind() + " " + cache.MetaObjectToName(obj).String()
	if fault.Detail == unknownField {
		return fmt.Sprintf("it would prune %s from the stored %s", fault.Field, name)
	}
	return fmt.Sprintf("it would invalidate the stored %s: %s: %s", name, fault.Field, fault.Type)
}
