package release

import (
	"cmp"
	"context"
	"io"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"
	kubefake "helm.sh/helm/v3/pkg/kube/fake"
	helmrelease "helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// OwnerOf returns a resource as the owner of its release. A resource without a
// namespace keeps its release in homeNamespace.
func OwnerOf(watch *watches.Watch, resource metav1.Object, homeNamespace string) manifest.Owner {
	return manifest.Owner{
		GVK:            watch.GVK,
		NamespacedName: types.NamespacedName{Namespace: resource.GetNamespace(), Name: resource.GetName()},
		UID:            resource.GetUID(),
		Release:        types.NamespacedName{Namespace: cmp.Or(resource.GetNamespace(), homeNamespace), Name: Name(resource.GetName())},
		Chart:          watch.Chart.Name(),
	}
}

// Previewer renders resources without writing anything. Its zero value works offline, as helm template does.
type Previewer struct {
	// APIs, if set, is what the chart sees as capabilities.
	APIs *discovery.Snapshot
	// Lookups, if set, answers the chart's lookups. It needs APIs.
	Lookups dynamic.Interface
	// HomeNamespace is as for OwnerOf.
	HomeNamespace string
	IsUpgrade     bool
}

// Preview is what a resource renders to.
type Preview struct {
	Owner manifest.Owner
	// Manifest and Hooks are the text that Helm would store.
	Manifest string
	Hooks    []*helmrelease.Hook
	Objects  []manifest.Object
	// Secrets knows the Secret data that the render saw or made.
	Secrets *redact.Secrets
	// SawCluster is whether a lookup found anything, and LookupFailed whether one was the cause of an error.
	SawCluster, LookupFailed bool
}

// Render returns the preview, as far as it got, and an error that holds no Secret data.
func (p Previewer) Render(ctx context.Context, watch *watches.Watch, resource *unstructured.Unstructured) (Preview, error) {
	preview := Preview{Owner: OwnerOf(watch, resource, p.HomeNamespace), Secrets: &redact.Secrets{}}
	values, err := watch.Values(resource)
	if err != nil {
		return preview, err
	}
	preview.Secrets.AddCredentials(values)
	lookups := &lookup.Recorder{Client: p.Lookups, APIs: p.APIs, Owner: preview.Owner, Secrets: preview.Secrets}
	rel, err := p.dryRun(ctx, watch.Chart, values, lookups)
	if err == nil {
		preview.Manifest, preview.Hooks = rel.Manifest, rel.Hooks
		apis := cmp.Or(p.APIs, &discovery.Snapshot{})
		preview.Objects, err = manifest.Parse(rel.Manifest, rel.Namespace, apis.IsClusterScoped)
		addSecrets(preview.Secrets, preview.Objects)
	}
	preview.SawCluster, preview.LookupFailed = lookups.SawData(), lookups.Failure() != nil
	if err == nil {
		return preview, nil
	}
	problem := status.ProblemOf(cmp.Or(lookups.Failure(), err))
	problem.Message = preview.Secrets.Text(problem.Message)
	return preview, problem
}

func (p Previewer) dryRun(ctx context.Context, source *chart.Chart, values map[string]any, lookups *lookup.Recorder) (*helmrelease.Release, error) {
	if _, err := source.EncodeValues(values); err != nil {
		return nil, err
	}
	validated, err := source.Validate(values)
	if err != nil {
		return nil, err
	}
	config := &action.Configuration{
		KubeClient: &kubefake.PrintingKubeClient{Out: io.Discard}, Capabilities: chartutil.DefaultCapabilities, Log: discardLog,
	}
	if p.APIs != nil {
		config.Capabilities = p.APIs.Capabilities
	}
	if p.Lookups != nil {
		config.RESTClientGetter = lookupConfig{config: lookups.Config(ctx)}
	}
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace = lookups.Owner.Release.Name, lookups.Owner.Release.Namespace
	install.DryRunOption, install.IsUpgrade = "server", p.IsUpgrade
	install.SkipCRDs, install.SkipSchemaValidation = true, validated
	return install.Run(source.Copy(), values)
}
