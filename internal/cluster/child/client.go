// Package child reads and writes the objects that a release consists of. Helm
// actions and drift repair both go through it, and what they write shows in the
// mirror at once.
package child

import (
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// FieldManager is the name that the SDK's helm-operator writes under too.
const FieldManager = "helm-operator"

// Client reaches the children of one watch.
type Client struct {
	mirror.Source
	APIs *discovery.Cache
	// Children mirrors objects with the chart's label. It is nil if they are not to be watched.
	Children *mirror.Set
	// AutoscalersIn lists the HorizontalPodAutoscalers of a namespace, ours or not.
	AutoscalersIn func(namespace string) ([]*mirror.Object, error)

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

// Get asks the API server. It returns nil if the object, or its whole kind, is not there.
func (c Client) Get(ctx context.Context, ref manifest.Ref) (*unstructured.Unstructured, error) {
	var live *unstructured.Unstructured
	err := c.do("read", ref, func(resource schema.GroupVersionResource) (err error) {
		live, err = c.Dynamic.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		return err
	})
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err == nil {
		c.remember(ref, live)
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

// Peek is Get for an object that is unlikely to exist. It takes the word of the API
// server's cache that there is none, which spares etcd but may be a moment old.
func (c Client) Peek(ctx context.Context, ref manifest.Ref) (*unstructured.Unstructured, error) {
	err := c.do("read", ref, func(resource schema.GroupVersionResource) error {
		_, err := c.Metadata.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{ResourceVersion: "0"})
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return c.Get(ctx, ref)
}

// Create makes an object.
func (c Client) Create(ctx context.Context, ref manifest.Ref, desired *unstructured.Unstructured) (*mirror.Object, error) {
	body, err := desired.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return c.write(ctx, "create", http.MethodPost, ref, runtime.ContentTypeJSON, body)
}

// Patch changes an object.
func (c Client) Patch(ctx context.Context, ref manifest.Ref, patch Patch) (*mirror.Object, error) {
	return c.write(ctx, "patch", http.MethodPatch, ref, string(patch.Type), patch.Data)
}

// Replace overwrites live, as helm's --force does. It does so with a patch, so that no role needs a further verb.
func (c Client) Replace(ctx context.Context, ref manifest.Ref, desired, live *unstructured.Unstructured) error {
	desired.SetResourceVersion(live.GetResourceVersion())
	whole, err := desired.MarshalJSON()
	if err == nil {
		_, err = c.Patch(ctx, ref, Patch{Type: types.JSONPatchType, Data: fmt.Appendf(nil, `[{"op":"replace","path":"","value":%s}]`, whole)})
	}
	return err
}

// Delete deletes live, and no later object of its name. It need not exist.
func (c Client) Delete(ctx context.Context, ref manifest.Ref, live metav1.Object) error {
	err := c.do("delete", ref, func(resource schema.GroupVersionResource) error {
		return c.Dynamic.Resource(resource).Namespace(ref.Namespace).Delete(ctx, ref.Name, metav1.DeleteOptions{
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

func (c Client) write(ctx context.Context, verb, method string, ref manifest.Ref, contentType string, body []byte) (answer *mirror.Object, err error) {
	err = c.do(verb, ref, func(resource schema.GroupVersionResource) (err error) {
		request := c.Request(method, resource, ref.Namespace).Param("fieldManager", FieldManager)
		if method != http.MethodPost {
			request.Name(ref.Name)
		}
		for _, stages := range c.dryRun {
			request.Param("dryRun", stages)
		}
		answer, err = mirror.Send(ctx, request, contentType, body)
		return err
	})
	if err == nil {
		c.remember(ref, answer)
	}
	return answer, err
}

func (c Client) do(verb string, ref manifest.Ref, call func(schema.GroupVersionResource) error) error {
	resource, err := c.APIs.Snapshot().AnyVersion(ref.GVK())
	if err == nil {
		err = call(resource.GroupVersionResource)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", verb, ref, err)
	}
	return nil
}

func (c Client) remember(ref manifest.Ref, answer metav1.Object) {
	if c.dryRun != nil {
		return
	}
	if stream, _ := c.Stream(ref); stream != nil {
		stream.Put(answer)
	}
}

// Decoded decodes the answer to a write.
func Decoded(answer *mirror.Object, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	return answer.Unstructured()
}

// Read is Get, with the object as the mirror would hold it.
func (c Client) Read(ctx context.Context, ref manifest.Ref) (*mirror.Object, error) {
	live, err := c.Get(ctx, ref)
	if err != nil || live == nil {
		return nil, err
	}
	return mirror.Trim(live, mirror.Whole)
}
