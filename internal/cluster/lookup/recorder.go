package lookup

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Recorder answers the lookups of one render, and remembers what it answered.
type Recorder struct {
	Client dynamic.Interface
	APIs   *discovery.Snapshot
	Owner  manifest.Owner
	// Secrets learns the data of every Secret that is read.
	Secrets *redact.Secrets

	reads        []Read
	missingKinds []string
	failure      error
	sawData      bool
}

// Failure returns why a lookup failed, which the template engine passes on only as text.
func (r *Recorder) Failure() error { return r.failure }

// SawData reports whether any lookup found something.
func (r *Recorder) SawData() bool { return r.sawData }

// MissingKinds returns each group/version/Kind that was looked up, and read as empty because its group lacks it.
func (r *Recorder) MissingKinds() []string { return r.missingKinds }

// Reads returns what was read, less the lookups of the given objects of the release.
func (r *Recorder) Reads(except ...manifest.Object) []Read {
	return slices.DeleteFunc(slices.Clone(r.reads), func(read Read) bool {
		return slices.ContainsFunc(except, func(obj manifest.Object) bool { return obj.Name == read.Name && r.targetOf(obj.Ref) == read.Target })
	})
}

// Depend records live as if it had been looked up, so that a failure it causes is retried when it changes.
func (r *Recorder) Depend(ref manifest.Ref, live *mirror.Object) error {
	decoded, err := live.Unstructured()
	if err != nil {
		return err
	}
	return r.record(r.targetOf(ref), []*unstructured.Unstructured{decoded})
}

func (r *Recorder) targetOf(ref manifest.Ref) Target {
	resource, _ := r.APIs.AnyVersion(ref.GVK()) // An unknown kind matches no read.
	return Target{resource.Group, resource.Version, resource.Resource, ref.Namespace, ref.Name}
}

// ClientFor returns the client for lookups of a kind, and whether the kind has namespaces. Its requests end with ctx.
func (r *Recorder) ClientFor(ctx context.Context, apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	if !r.APIs.Serves(apiVersion) {
		r.failure = status.Failing(status.APIMissing, "the chart looks up an object of %s, which the cluster does not serve", apiVersion)
		return nil, false, r.failure
	}
	resource, err := r.APIs.Resource(schema.FromAPIVersionAndKind(apiVersion, kind))
	if err != nil {
		r.missingKinds = append(r.missingKinds, apiVersion+"/"+kind)
	}
	return recordingClient{
		NamespaceableResourceInterface: r.Client.Resource(resource.GroupVersionResource),
		target:                         Target{Group: resource.Group, Version: resource.Version, Resource: resource.Resource},
		read:                           func(target Target) ([]*unstructured.Unstructured, error) { return r.read(ctx, target) },
	}, resource.Namespaced, nil
}

func (r *Recorder) read(ctx context.Context, target Target) ([]*unstructured.Unstructured, error) {
	if target.Resource == "" {
		return nil, nil // As with Helm, a kind that its group lacks has no objects.
	}
	objects, err := fetch(ctx, r.Client, target)
	if target.Group == "" && target.Resource == "namespaces" && apierrors.IsForbidden(err) {
		return nil, nil // An operator confined to a namespace still has to render.
	}
	if err == nil {
		err = r.record(target, objects)
	}
	if err != nil {
		r.failure = err
	}
	return objects, err
}

func (r *Recorder) record(target Target, objects []*unstructured.Unstructured) error {
	for _, obj := range objects {
		r.sawData = true
		if obj.GetKind() == "Secret" {
			r.Secrets.AddSecret(obj.Object)
		}
	}
	known := slices.ContainsFunc(r.reads, func(read Read) bool { return read.Target == target })
	if known || target.Name != "" && len(objects) == 1 && !target.countsAsInput(objects[0], r.Owner) {
		return nil
	}
	read, err := summarise(target, objects, r.Owner)
	r.reads = append(r.reads, read)
	return err
}

// recordingClient is a dynamic client whose reads go through a Recorder.
type recordingClient struct {
	dynamic.NamespaceableResourceInterface
	target Target
	read   func(Target) ([]*unstructured.Unstructured, error)
}

func (c recordingClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.target.Namespace = namespace
	return c
}

func (c recordingClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	c.target.Name = name
	objects, err := c.read(c.target)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, apierrors.NewNotFound(c.target.gvr().GroupResource(), name)
	}
	return objects[0], nil
}

func (c recordingClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	objects, err := c.read(c.target)
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, obj := range objects {
		list.Items = append(list.Items, *obj)
	}
	return list, err
}
