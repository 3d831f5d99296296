package main

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/runtime"
)

// change is one way to upgrade a chart of which nothing is known.
type change struct {
	name string
	inputs
}

// specChanges returns edits of the spec, the most telling first. Most charts have
// podAnnotations, as `helm create` does, and a new one replaces their pods.
func specChanges(from inputs, chart *helmchart.Chart) (changes []change, err error) {
	values, err := chartutil.CoalesceValues(chart, from.spec)
	if err != nil {
		return nil, err
	}
	with := func(edit map[string]any) inputs {
		return inputs{from.chart, chartutil.MergeTables(edit, runtime.DeepCopyJSON(from.spec))}
	}
	if edit := annotatePods(values); len(edit) > 0 {
		changes = append(changes, change{"podAnnotations", with(edit)})
	}
	return append(changes, change{"an unused value", with(map[string]any{"corpusUpgrade": true})}), nil
}

// annotatePods returns values that add an entry to every map named podAnnotations.
func annotatePods(values map[string]any) map[string]any {
	edit := map[string]any{}
	for key, value := range values {
		table, isTable := value.(map[string]any)
		if isTable && key == "podAnnotations" {
			edit[key] = map[string]any{group + "/upgraded": "yes"}
		} else if inner := annotatePods(table); len(inner) > 0 {
			edit[key] = inner
		}
	}
	return edit
}

const addedTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: added-by-corpus
  labels: {` + group + `/added: "yes"}
`

// chartChanges writes two successors of a chart into dir, each with one more template.
// The first also has another version, which most charts put into a label on every object.
func chartChanges(from inputs, dir string) (changes []change, err error) {
	chart, err := loader.Load(from.chart)
	if err != nil {
		return nil, err
	}
	chart.Templates = append(chart.Templates, &helmchart.File{Name: "templates/added-by-corpus.yaml", Data: []byte(addedTemplate)})
	version := chart.Metadata.Version
	release, _, _ := strings.Cut(version, "+")
	for _, next := range []struct{ name, version string }{{"a new chart version", release + "+next"}, {"a new template", version}} {
		chart.Metadata.Version = next.version
		folder, err := os.MkdirTemp(dir, "chart-")
		if err != nil {
			return nil, err
		}
		path, err := chartutil.Save(chart, folder)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{next.name, inputs{path, from.spec}})
	}
	return changes, nil
}

var immutable = regexp.MustCompile(`is immutable|updates to statefulset spec|pod updates may not change`)

// errNoChange means that Helm itself could make none of the changes.
var errNoChange = errors.New("helm could not make any such upgrade")

// chooseChange returns the first change that the chart accepts and that touches no immutable field.
func (s *site) chooseChange(ctx context.Context, changes []change) (change, expectation, error) {
	refusals := []error{errNoChange}
	for _, c := range changes {
		rendered, err := s.dryRun(ctx, c.inputs)
		if err != nil {
			refusals = append(refusals, err)
			continue
		}
		// Server-side apply refuses other things that Helm can do, such as a repeated variable. They do not count.
		if err := s.apply(ctx, rendered.Manifest, "--dry-run=server", "--force-conflicts", "--validate=false"); err != nil && immutable.MatchString(err.Error()) {
			refusals = append(refusals, err)
			continue
		}
		expected, err := s.expect(ctx, c.inputs, rendered)
		return c, expected, err
	}
	if ctx.Err() != nil {
		return change{}, expectation{}, ctx.Err()
	}
	return change{}, expectation{}, errors.Join(refusals...)
}
