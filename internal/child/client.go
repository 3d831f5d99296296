// Package child reads and writes the objects that a release consists of. Helm
// actions and drift repair both go through it, and what they write shows in the
// mirror at once.
package child

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/discovery"
	"example.com/webapp-operator/internal/manifest"
	"example.com/webapp-operator/internal/mirror"
)

// FieldManager is the name that the SDK's helm-operator writes under too.
const FieldManager = "helm-operator"

// Client reaches the children of one watch.
type Client struct {
	Dynamic dynamic.Interface
	APIs    *discovery.Cache
	// Children mirrors objects with the chart's label. It is nil if they are not to be watched.
	Children *mirror.Set
	// Autoscalers mirrors every HorizontalPodAutoscaler, ours or not.
	Autoscalers *mirror.Set

	dryRun []string
}

// DryRun returns a client whose writes are checked by the API server but not made.
func (c Client) DryRun() Client {
	c.dryRun = []string{metav1.DryRunAll}
	return c
}

// Stream returns the stream that would hold ref, or nil if its kind is not watched.
func (c Client) Stream(ref manifest.Ref) (*mirror.Stream, error) {
	resource, err := c.APIs.Snapshot().AnyVersion(ref.GVK())
	if err != nil || c.Children == nil {
		return nil, err
	}
	return c.Children.Stream(resource.GroupVersionResource, ref.Namespace)
}

// Resource returns the endpoint of ref's kind and namespace.
func (c Client) Resource(ref manifest.Ref) (dynamic.ResourceInterface, error) {
	resource, err := c.APIs.Snapshot().AnyVersion(ref.GVK())
	if err != nil {
		return nil, err
	}
	return c.Dynamic.Resource(resource.GroupVersionResource).Namespace(ref.Namespace), nil
}

// Get asks the API server. It returns nil if the object, or its whole kind, is not there.
func (c Client) Get(ctx context.Context, ref manifest.Ref) (*unstructured.Unstructured, error) {
	live, err := c.do("read", ref, func(api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return api.Get(ctx, ref.Name, metav1.GetOptions{})
	})
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	return live, err
}

// Find is Get, without a request if the mirror has the object.
func (c Client) Find(ctx context.Context, ref manifest.Ref) (*unstructured.Unstructured, error) {
	if stream, _ := c.Stream(ref); stream != nil {
		if obj := stream.Get(ref.Namespace, ref.Name); obj != nil {
			return obj.Unstructured()
		}
	}
	return c.Get(ctx, ref)
}

// Create makes an object.
func (c Client) Create(ctx context.Context, ref manifest.Ref, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.do("create", ref, func(api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return api.Create(ctx, desired, metav1.CreateOptions{FieldManager: FieldManager, DryRun: c.dryRun})
	})
}

// Patch changes an object.
func (c Client) Patch(ctx context.Context, ref manifest.Ref, patch Patch) (*unstructured.Unstructured, error) {
	return c.do("patch", ref, func(api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return api.Patch(ctx, ref.Name, patch.Type, patch.Data, metav1.PatchOptions{FieldManager: FieldManager, DryRun: c.dryRun})
	})
}

// Replace overwrites live, as helm's --force does.
func (c Client) Replace(ctx context.Context, ref manifest.Ref, desired, live *unstructured.Unstructured) error {
	desired.SetResourceVersion(live.GetResourceVersion())
	_, err := c.do("replace", ref, func(api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return api.Update(ctx, desired, metav1.UpdateOptions{FieldManager: FieldManager, DryRun: c.dryRun})
	})
	return err
}

// Delete deletes live, and no later object of its name. It need not exist.
func (c Client) Delete(ctx context.Context, ref manifest.Ref, live metav1.Object) error {
	_, err := c.do("delete", ref, func(api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return nil, api.Delete(ctx, ref.Name, metav1.DeleteOptions{
			Preconditions:     metav1.NewUIDPreconditions(string(live.GetUID())),
			PropagationPolicy: new(metav1.DeletePropagationBackground),
			DryRun:            c.dryRun,
		})
	})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

func (c Client) do(verb string, ref manifest.Ref, call func(dynamic.ResourceInterface) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	api, err := c.Resource(ref)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", verb, ref, err)
	}
	answer, err := call(api)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", verb, ref, err)
	}
	if answer != nil && c.dryRun == nil {
		if stream, _ := c.Stream(ref); stream != nil {
			stream.Put(answer)
		}
	}
	return answer, nil
}

// Read is Get, with the object as the mirror would hold it.
func (c Client) Read(ctx context.Context, ref manifest.Ref) (*mirror.Object, error) {
	live, err := c.Get(ctx, ref)
	if err != nil || live == nil {
		return nil, err
	}
	return mirror.Trim(live, mirror.Whole)
}
