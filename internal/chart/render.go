package chart

import (
	"context"
	"fmt"
	"path"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
)

const notesFile = "NOTES.txt"

// Input is what a chart is rendered with.
type Input struct {
	// Name, Namespace, Revision and IsUpgrade are .Release.
	Name, Namespace string
	Revision        int
	IsUpgrade       bool
	// Values is what EncodeValues returned.
	Values []byte
	APIs   *discovery.Snapshot
	// Lookups answers the function lookup. Without it, that finds nothing.
	Lookups *lookup.Recorder
}

// Output is a rendered chart, in the parts that Helm stores.
type Output struct {
	// Chart has its dependencies settled for Values.
	Chart    *helmchart.Chart
	Values   map[string]any
	Manifest string
	Hooks    []*helmrelease.Hook
	Notes    string
	// Asked is set even if the render failed.
	Asked Capabilities
}

// Render runs the templates with Helm's own engine, and sorts what they give as Helm does. An error may quote Secret data.
func (c *Chart) Render(ctx context.Context, in Input) (out Output, err error) {
	if err := chartutil.ValidateReleaseName(in.Name); err != nil {
		return out, fmt.Errorf("release name %q: %w", in.Name, err)
	}
	if out.Values, err = DecodeValues(in.Values); err != nil {
		return out, err
	}
	out.Chart = c.Copy()
	top, err := c.templateData(out.Chart, out.Values, in)
	if err != nil {
		return out, err
	}
	q := &questions{apis: in.APIs, asked: Capabilities{APIs: map[string]bool{}}}
	defer func() { out.Asked = q.end(c, in.Values) }()
	top["Capabilities"] = templateCapabilities{func() *questions { return q }}

	var files map[string]string
	if in.Lookups == nil {
		files, err = engine.Render(out.Chart, top)
	} else {
		files, err = engine.RenderWithClientProvider(out.Chart, top, lookups{ctx, in.Lookups})
		for _, kind := range in.Lookups.MissingKinds() {
			q.asked.APIs[kind] = false
		}
	}
	if err != nil {
		return out, err
	}
	return out, out.sort(files)
}

// templateData settles the dependencies of source, and returns what its templates see as their dot.
func (c *Chart) templateData(source *helmchart.Chart, values map[string]any, in Input) (chartutil.Values, error) {
	validated, err := c.validate(values)
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(source, values); err != nil {
		return nil, err
	}
	if wanted, have := source.Metadata.KubeVersion, in.APIs.Version.GitVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, have) {
		return nil, fmt.Errorf("the chart requires Kubernetes %s, and the cluster runs %s", wanted, have)
	}
	release := chartutil.ReleaseOptions{Name: in.Name, Namespace: in.Namespace, Revision: in.Revision, IsUpgrade: in.IsUpgrade, IsInstall: !in.IsUpgrade}
	return chartutil.ToRenderValuesWithSchemaValidation(source, values, release, nil, validated)
}

// sort divides the rendered files into notes, hooks and the manifest, which is in the order of installation.
func (out *Output) sort(files map[string]string) error {
	out.Notes = files[path.Join(out.Chart.Name(), "templates", notesFile)]
	for name := range files {
		if strings.HasSuffix(name, notesFile) {
			delete(files, name)
		}
	}
	hooks, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, document := range documents {
		text.WriteString(Document(document.Name, document.Content))
	}
	out.Hooks, out.Manifest = hooks, text.String()
	return nil
}

// Document returns the output of a template as it stands in a manifest.
func Document(template, content string) string {
	return "---\n# Source: " + template + "\n" + content + "\n"
}

// lookups holds a context because the engine passes none.
type lookups struct {
	ctx      context.Context
	recorder *lookup.Recorder
}

func (l lookups) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return l.recorder.ClientFor(l.ctx, apiVersion, kind)
}
