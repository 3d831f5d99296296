package chart

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template/parse"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
)

// check finds what would fail every release of the chart, whatever its values.
func check(source *helmchart.Chart) error {
	if isLibrary(source) {
		return errors.New("a library chart cannot be installed")
	}
	for _, required := range source.Metadata.Dependencies {
		present := func(subchart *helmchart.Chart) bool { return subchart.Name() == required.Name }
		isOptional := required.Condition != "" || len(required.Tags) > 0
		if !isOptional && !slices.ContainsFunc(source.Dependencies(), present) {
			return fmt.Errorf("dependency %q is missing from charts/; run helm dependency build", required.Name)
		}
	}
	if err := checkSyntax(source); err != nil {
		return err
	}
	return checkFunctions(source)
}

// checkFunctions finds a function that this version of Helm lacks, in the subcharts that are on by default.
// Only the engine knows its functions. It parses every template, but runs none whose name starts with "_".
func checkFunctions(source *helmchart.Chart) error {
	const partial = "_unrendered_"
	probe := copyChart(source)
	if err := chartutil.ProcessDependenciesWithMerge(probe, nil); err != nil {
		return err
	}
	var hide func(*helmchart.Chart)
	hide = func(chart *helmchart.Chart) {
		templates := chart.Templates
		chart.Templates = nil
		for _, file := range templates {
			if dir, name := path.Split(file.Name); !isLibrary(chart) || strings.HasPrefix(name, "_") {
				chart.Templates = append(chart.Templates, &helmchart.File{Name: dir + partial + name, Data: file.Data})
			}
		}
		for _, subchart := range chart.Dependencies() {
			hide(subchart)
		}
	}
	hide(probe)
	if _, err := engine.Render(probe, chartutil.Values{"Values": chartutil.Values{}}); err != nil {
		return fmt.Errorf("%s; charts are rendered by Helm 3", strings.ReplaceAll(err.Error(), partial, ""))
	}
	return nil
}

func isLibrary(source *helmchart.Chart) bool { return source.Metadata.Type == "library" }

func checkSyntax(source *helmchart.Chart) error {
	for _, file := range source.Templates {
		tree := parse.New(path.Join(source.ChartFullPath(), file.Name))
		tree.Mode = parse.SkipFuncCheck
		if _, err := tree.Parse(string(file.Data), "", "", map[string]*parse.Tree{}); err != nil {
			return err
		}
	}
	for _, subchart := range source.Dependencies() {
		if err := checkSyntax(subchart); err != nil {
			return err
		}
	}
	return nil
}
