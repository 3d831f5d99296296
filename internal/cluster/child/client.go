// Package child reads and writes the objects that a release consists of. Releases
// and drift repair both go through it, and what they write shows in the mirror at once.
package child

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/base/annotation"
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
	// Hooks mirrors the same, and is never nil for a client that runs hooks. It is Children, if there is one.
	Hooks *mirror.Set
	// Names, if set, spares Peek its request while many are made. It needs Children.
	Names *Names
	// Accounts, if set, mirrors ServiceAccounts.
	Accounts *mirror.Set
	// AutoscalersIn lists the HorizontalPodAutoscalers of a namespace, ours or not.
	AutoscalersIn func(namespace string) ([]*mirror.Object, error)
	// OnUnknownField, if set, hears the API server's warning about each field that it dropped from a write.
	OnUnknownField func(ref manifest.Ref, warning string)
	// Redact masks Secret data in the server's warnings, which a policy can have quote the object. Without it none is logged.
	Redact func(string) string

	dryRun []string
	// release is the one that For was given.
	release types.NamespacedName
	// confinedTo is set if requests are made as a resource's ServiceAccount.
	confinedTo *manifest.Owner
}

// Query describes the streams of Client.Children.
func Query(chart string) mirror.Query {
	return mirror.Query{Selector: labels.Set{annotation.ChartLabel: chart}.AsSelector(), ManagedFields: true, Packed: true}
}

// DryRun returns a client whose writes are checked by the API server but not made.
func (c Client) DryRun() Client {
	c.dryRun = []string{metav1.DryRunAll}
	return c
}

// Stream returns the stream that would hold ref, or nil if its kind is not watched.
func (c Client) Stream(ref manifest.Ref) (*mirror.Stream, error) { return c.streamIn(c.Children, ref) }

// HookStream is Stream for a hook that is waited for.
func (c Client) HookStream(ref manifest.Ref) (*mirror.Stream, error) { return c.streamIn(c.Hooks, ref) }

func (c Client) streamIn(set *mirror.Set, ref manifest.Ref) (*mirror.Stream, error) {
	resource, err := c.APIs.Snapshot().AnyVersion(ref.GVK())
	if err != nil || set == nil {
		return nil, err
	}
	return set.Stream(resource.GroupVersionResource, ref.Namespace)
}

// Mirrored returns the mirror's copy of an object, or nil. Watched is false if the mirror cannot know.
// To an account, an object of someone else's looks the same as none.
func (c Client) Mirrored(ref manifest.Ref) (live *mirror.Object, watched bool) {
	if stream, _ := c.Stream(ref); stream != nil {
		if live := stream.Get(ref.Namespace, ref.Name); c.MayBelieve(live) {
			return live, true
		}
		return nil, true
	}
	return nil, false
}

// Get asks the API server. It returns nil if the object, or its whole kind, is not there.
func (c Client) Get(ctx context.Context, ref manifest.Ref) (live *mirror.Object, err error) {
	err = c.do("read", ref, func(resource schema.GroupVersionResource) (err error) {
		live, err = mirror.Fetch(ctx, c.Request(http.MethodGet, resource, ref.Namespace).Name(ref.Name))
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
func (c Client) Find(ctx context.Context, ref manifest.Ref) (*mirror.Object, error) {
	if live, _ := c.Mirrored(ref); live != nil {
		return live, nil
	}
	return c.Get(ctx, ref)
}

// Peek is Get for an object that is unlikely to exist. It takes the word of the API
// server's cache, or of the mirrors, that there is none. That spares etcd, but may be a moment old.
func (c Client) Peek(ctx context.Context, ref manifest.Ref) (*mirror.Object, error) {
	if c.isKnownAbsent(ref) {
		return nil, nil
	}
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

// Patch changes an object by a JSON merge patch.
func (c Client) Patch(ctx context.Context, ref manifest.Ref, patch []byte) (*mirror.Object, error) {
	return c.write(ctx, "patch", http.MethodPatch, ref, string(types.MergePatchType), patch)
}

// Replace overwrites live, as helm's --force does. It does so with a patch, so that no role needs a further verb.
func (c Client) Replace(ctx context.Context, ref manifest.Ref, desired *unstructured.Unstructured, live *mirror.Object) (*mirror.Object, error) {
	desired.SetResourceVersion(live.ResourceVersion)
	whole, err := desired.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return c.write(ctx, "patch", http.MethodPatch, ref, string(types.JSONPatchType), fmt.Appendf(nil, `[{"op":"replace","path":"","value":%s}]`, whole))
}

// Delete deletes live, and no later object of its name. It need not exist.
func (c Client) Delete(ctx context.Context, ref manifest.Ref, live *mirror.Object) error {
	err := c.do("delete", ref, func(resource schema.GroupVersionResource) error {
		return c.Request(http.MethodDelete, resource, ref.Namespace).Name(live.Name).WarningHandlerWithContext(warnings{c, ref}).Body(&metav1.DeleteOptions{
			Preconditions:     metav1.NewUIDPreconditions(string(live.UID)),
			PropagationPolicy: new(metav1.DeletePropagationBackground),
			DryRun:            c.dryRun,
		}).Do(ctx).Error()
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
		request.WarningHandlerWithContext(warnings{c, ref})
		answer, err = mirror.Send(ctx, request, contentType, body)
		return err
	})
	if err == nil {
		c.remember(ref, answer)
	}
	return answer, err
}

// warnings picks those about unknown fields, and leaves the others to the log.
type warnings struct {
	client Client
	ref    manifest.Ref
}

func (w warnings) HandleWarningHeaderWithContext(ctx context.Context, code int, agent, text string) {
	switch c := w.client; {
	case c.dryRun != nil: // The real write gets the same.
	case c.OnUnknownField != nil && strings.HasPrefix(text, "unknown field"):
		c.OnUnknownField(w.ref, text)
	case c.Redact != nil:
		rest.WarningLogger{}.HandleWarningHeaderWithContext(ctx, code, agent, c.Redact(text))
	}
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

func (c Client) remember(ref manifest.Ref, answer *mirror.Object) {
	if c.dryRun != nil {
		return
	}
	if stream, _ := c.Stream(ref); stream != nil {
		stream.Put(answer)
	}
}
