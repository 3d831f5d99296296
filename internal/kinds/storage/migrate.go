// Package storage takes the older versions of a kind out of all that a cluster stores, so that its CRD can drop them.
package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
)

// Result is what a migration did.
type Result struct {
	// Version is the one that is stored.
	Version string
	// Resources counts those of the kind, and References the objects that named an owner by an older version.
	Resources, References int
}

// Migrate moves the resources of a CRD to the version that it stores. If any object is left behind, the CRD goes on saying so.
func Migrate(ctx context.Context, config *rest.Config, name string) (result Result, err error) {
	extensions, errExtensions := apiextensionsclient.NewForConfig(config)
	objects, errObjects := metadata.NewForConfig(config)
	apis, errAPIs := discovery.NewDiscoveryClientForConfig(config)
	if err := errors.Join(errExtensions, errObjects, errAPIs); err != nil {
		return result, err
	}
	definitions := extensions.CustomResourceDefinitions()
	def, err := definitions.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return result, fmt.Errorf("%w: name the CRD as kubectl get crds does, such as websites.example.com", err)
	} else if err != nil {
		return result, err
	}
	if result.Version, err = apihelpers.GetCRDStorageVersion(def); err != nil {
		return result, err
	}
	m := migration{objects, schema.GroupVersionKind{Group: def.Spec.Group, Version: result.Version, Kind: def.Spec.Names.Kind}}
	if result.Resources, err = m.patchEach(ctx, m.stored.GroupVersion().WithResource(def.Spec.Names.Plural), m.rewrite); err != nil {
		return result, err
	}
	if result.References, err = m.redirectReferences(ctx, apis); err != nil {
		return result, err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		now, err := definitions.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if !apihelpers.IsStoredVersion(now, result.Version) || now.UID != def.UID || now.Generation != def.Generation {
			return fmt.Errorf("CRD %s has changed meanwhile: run this again", name)
		}
		now.Status.StoredVersions = []string{result.Version}
		_, err = definitions.UpdateStatus(ctx, now, metav1.UpdateOptions{})
		return err
	})
	return result, err
}

type migration struct {
	objects metadata.Interface
	stored  schema.GroupVersionKind
}

// change is a patch of an object's metadata, which is made only if the object is still at ResourceVersion.
type change struct {
	ResourceVersion string                      `json:"resourceVersion"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
	OwnerReferences []metav1.OwnerReference     `json:"ownerReferences,omitempty"`
}

// rewrite has any write store the resource anew. It drops the field managers of other versions, since server-side apply fails on one that is gone.
func (m migration) rewrite(resource *metav1.PartialObjectMetadata) *change {
	isOlder := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.APIVersion != m.stored.GroupVersion().String()
	}
	if !slices.ContainsFunc(resource.ManagedFields, isOlder) {
		return &change{}
	}
	kept := slices.DeleteFunc(resource.ManagedFields, isOlder)
	if len(kept) == 0 {
		kept = []metav1.ManagedFieldsEntry{{}} // The API server takes an empty list for no change.
	}
	return &change{ManagedFields: kept}
}

// redirect returns nil for an object that names no owner by another version. The garbage collector could never delete one that did.
func (m migration) redirect(obj *metav1.PartialObjectMetadata) (patch *change) {
	for i, ref := range obj.OwnerReferences {
		if owner := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind); owner.GroupKind() == m.stored.GroupKind() && owner != m.stored {
			obj.OwnerReferences[i].APIVersion, patch = m.stored.GroupVersion().String(), &change{OwnerReferences: obj.OwnerReferences}
		}
	}
	return patch
}

func (m migration) redirectReferences(ctx context.Context, apis discovery.DiscoveryInterface) (count int, err error) {
	// A group that does not answer is an aggregated API that is down, such as that of metrics. It must not stop this for ever.
	lists, err := apis.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return 0, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "patch", "delete"}}, lists))
	errs := []error{err}
	for resource := range resources {
		patched, err := m.patchEach(ctx, resource, m.redirect)
		count, errs = count+patched, append(errs, err)
	}
	return count, errors.Join(errs...)
}

// patchEach goes on after an object that is refused, and returns all the errors.
func (m migration) patchEach(ctx context.Context, resource schema.GroupVersionResource, changeOf func(*metav1.PartialObjectMetadata) *change) (count int, _ error) {
	api := m.objects.Resource(resource)
	var errs []error
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return api.List(ctx, options)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		obj := item.(*metav1.PartialObjectMetadata)
		switch patched, err := patch(ctx, api.Namespace(obj.Namespace), obj, changeOf); {
		case apierrors.IsNotFound(err):
		case err != nil:
			errs = append(errs, fmt.Errorf("write %s %s: %w", resource.GroupResource(), cache.MetaObjectToName(obj), err))
		case patched:
			count++
		}
		return ctx.Err()
	})
	if err != nil {
		errs = append(errs, fmt.Errorf("list %s: %w", resource.GroupResource(), err))
	}
	return count, errors.Join(errs...)
}

func patch(ctx context.Context, api metadata.ResourceInterface, listed *metav1.PartialObjectMetadata, changeOf func(*metav1.PartialObjectMetadata) *change) (patched bool, err error) {
	obj := listed
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if obj == nil {
			if obj, err = api.Get(ctx, listed.Name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		wanted := changeOf(obj)
		if wanted == nil {
			return nil
		}
		wanted.ResourceVersion, obj = obj.ResourceVersion, nil
		body, _ := json.Marshal(map[string]*change{"metadata": wanted}) // It was decoded from the same types.
		_, err = api.Patch(ctx, listed.Name, types.MergePatchType, body, metav1.PatchOptions{})
		patched = err == nil
		return err
	})
	return patched, err
}
