// Package diff shows how a resource's objects would change if the resource were applied.
// It computes the operator's own patches and has the API server try them as dry runs, so
// that defaults and other writers' fields make no noise.
package diff

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/sandbox"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/reference"
)

// Cluster is a cluster to compare with.
type Cluster struct {
	typed     kubernetes.Interface
	objects   child.Client
	renderers *sandbox.Pool
	schemas   crd.Schemas
}

// Connect discovers the cluster's APIs.
func Connect(config *rest.Config) (*Cluster, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	typed, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	source, err := mirror.NewSource(config, httpClient)
	if err != nil {
		return nil, err
	}
	apis, err := discovery.New(typed.Discovery())
	return &Cluster{
		typed: typed, objects: child.Client{Source: source, APIs: apis}.DryRun(), renderers: sandbox.NewPool(),
		schemas: (&crd.Published{Client: typed.Discovery().RESTClient()}).Validator,
	}, err
}

// Diff returns a unified diff, which is empty if nothing would change. Neither it nor an error
// holds Secret data. A cluster-scoped resource's namespace is taken as that of its release.
func (c *Cluster) Diff(ctx context.Context, watch *watches.Watch, resource *unstructured.Unstructured) (string, error) {
	home := resource.GetNamespace()
	var specChanged bool
	// The operator may write the status between the read and the dry run.
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		admitted, changed, err := c.admit(ctx, resource)
		if err == nil {
			resource, specChanged = admitted, changed
		}
		return err
	})
	if err != nil {
		return "", err
	}
	resolver := desired.Resolver{Watch: watch, HomeNamespace: home, Renderers: c.renderers, References: ownRights{reference.Cluster{Client: c.objects}}, Schemas: c.schemas}
	resolved, err := resolver.ResolveObject(ctx, resource)
	if err != nil {
		return "", err
	}
	if missing := resolved.Values.Missing; missing != nil && missing.Reason == status.ValuesMissing {
		return "", fmt.Errorf("%w. diff reads sources from the cluster, and not from the files", missing)
	}
	p := &plan{client: c.objects, owner: resolved.Identity, runsTests: watch.Test}
	p.client.AutoscalersIn = func(namespace string) ([]*mirror.Object, error) {
		return c.objects.List(ctx, child.Autoscalers, namespace)
	}
	previewer := release.Previewer{APIs: c.objects.APIs.Snapshot(), Lookups: c.objects.Dynamic}
	if p.deployed, p.preview, err = release.PreviewUpgrade(ctx, record.Reader{Core: c.typed.CoreV1()}, previewer, resolved); err != nil {
		return "", err
	}
	changes, err := p.changes(ctx, release.Shipped(resolved, previewer.APIs))
	if err == nil && (specChanged || len(changes) > 0) {
		var hooks []change
		hooks, err = p.hooks()
		changes = append(changes, hooks...)
	}
	if err != nil {
		return "", errors.New(p.preview.Secrets.Text(err.Error()))
	}
	return format(changes, p.preview.Secrets)
}

// ownRights reads references as whoever runs the command, who can seldom impersonate the watch's account.
type ownRights struct{ reference.Reader }

func (r ownRights) Read(ctx context.Context, from manifest.Owner, target annotation.Target, trail *reference.Trail) (reference.Found, error) {
	from.Account = ""
	return r.Reader.Read(ctx, from, target, trail)
}

// admit returns the resource as the API server would store it. Its spec replaces the live one whole.
func (c *Cluster) admit(ctx context.Context, resource *unstructured.Unstructured) (_ *unstructured.Unstructured, specChanged bool, _ error) {
	kind, err := c.objects.APIs.Snapshot().Resource(resource.GroupVersionKind())
	if err != nil {
		return nil, false, fmt.Errorf("the cluster lacks the CRD: %w", err)
	}
	resource = resource.DeepCopy()
	if !kind.Namespaced {
		resource.SetNamespace("")
	}
	live, err := decoded(c.objects.Get(ctx, refOf(resource)))
	if err != nil {
		return nil, false, err
	}
	api := c.objects.Dynamic.Resource(kind.GroupVersionResource).Namespace(resource.GetNamespace())
	dryRun := []string{metav1.DryRunAll}
	if live == nil {
		created, err := api.Create(ctx, resource, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		return created, true, err
	}
	annotations := map[string]string{}
	maps.Copy(annotations, live.GetAnnotations())
	maps.Copy(annotations, resource.GetAnnotations())
	resource.SetAnnotations(annotations)
	resource.SetFinalizers(live.GetFinalizers())
	resource.SetOwnerReferences(live.GetOwnerReferences())
	resource.SetResourceVersion(live.GetResourceVersion())
	updated, err := api.Update(ctx, resource, metav1.UpdateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return nil, false, err
	}
	return updated, !reflect.DeepEqual(updated.Object["spec"], live.Object["spec"]), nil
}

func refOf(obj *unstructured.Unstructured) manifest.Ref {
	return manifest.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
