package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/cluster/discovery"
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
	Lookups Lookups
}

// Text is what a chart's templates give, in the parts that Helm stores.
type Text struct {
	Manifest string
	Hooks    []*helmrelease.Hook
	Notes    string
	// Asked is set even if a template failed.
	Asked Capabilities
}

// Output is a rendered chart.
type Output struct {
	Text
	// Chart has its dependencies settled for Values.
	Chart  *helmchart.Chart
	Values map[string]any
}

// Executor calls Chart.Execute somewhere else, such as in another process.
type Executor interface {
	Execute(context.Context, *Chart, Input) (Text, error)
}

// Render has the executor run the templates, or with none runs them here. An error may quote Secret data.
func (c *Chart) Render(ctx context.Context, executor Executor, in Input) (out Output, err error) {
	if out.Values, err = DecodeValues(in.Values); err != nil {
		return out, err
	}
	if executor == nil {
		out.Text, err = c.Execute(ctx, in)
	} else {
		out.Text, err = executor.Execute(ctx, c, in)
	}
	if err != nil {
		return out, err
	}
	out.Chart = c.Copy()
	return out, chartutil.ProcessDependenciesWithMerge(out.Chart, out.Values)
}

// Execute runs the templates with Helm's own engine, and sorts what they give as Helm does. Nothing bounds its time or memory.
func (c *Chart) Execute(ctx context.Context, in Input) (text Text, err error) {
	if err := chartutil.ValidateReleaseName(in.Name); err != nil {
		return text, fmt.Errorf("release name %q: %w", in.Name, err)
	}
	values, err := DecodeValues(in.Values)
	if err != nil {
		return text, err
	}
	source := c.Copy()
	top, err := c.templateData(source, values, in)
	if err != nil {
		return text, err
	}
	q := &questions{apis: in.APIs, asked: Capabilities{APIs: map[string]bool{}}}
	defer func() { text.Asked = q.end(c, in.Values) }()
	top["Capabilities"] = templateCapabilities{func() *questions { return q }}

	var files map[string]string
	if in.Lookups == nil {
		files, err = engine.Render(source, top)
	} else {
		files, err = engine.RenderWithClientProvider(source, top, lookupClient{ctx: ctx, lookups: in.Lookups})
	}
	if err != nil {
		return text, err
	}
	return sortFiles(source.Name(), files)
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

// sortFiles divides the rendered files into notes, hooks and the manifest, which is in the order of installation.
func sortFiles(chartName string, files map[string]string) (Text, error) {
	notes := files[path.Join(chartName, "templates", notesFile)]
	for name := range files {
		if strings.HasSuffix(name, notesFile) {
			delete(files, name)
		}
	}
	hooks, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return Text{}, err
	}
	var text strings.Builder
	for _, document := range documents {
		text.WriteString(Document(document.Name, document.Content))
	}
	return Text{Manifest: text.String(), Hooks: hooks, Notes: notes}, nil
}

// yamlAlias finds what may be a reference to an anchor.
var yamlAlias = regexp.MustCompile(`(?m)(^|[:,\[{?-])\s*\*[^\s*]`)

// IsLargerThan reports whether the text has more than so many bytes as JSON, which is how it is kept, with YAML's aliases written out.
func (t Text) IsLargerThan(limit int64) bool {
	documents := strings.Split(t.Manifest, "\n---\n")
	for _, hook := range t.Hooks {
		documents = append(documents, hook.Manifest)
	}
	left := limit - int64(sizeAsJSON(t.Notes))
	for _, document := range documents {
		size := sizeAsJSON(document)
		if strings.Contains(document, "&") && yamlAlias.MatchString(document) {
			expanded, _ := yaml.YAMLToJSON([]byte(document)) // What does not parse is refused later.
			size = max(size, len(expanded))
		}
		if left -= int64(size); left < 0 {
			break
		}
	}
	return left < 0
}

func sizeAsJSON(text string) int {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return len(encoded)
}

// Document returns the output of a template as it stands in a manifest.
func Document(template, content string) string {
	return "---\n# Source: " + template + "\n" + content + "\n"
}
