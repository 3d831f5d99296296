package chart

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"text/template/parse"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// check finds what would fail every release of the chart, whatever its values.
func check(source *helmchart.Chart) error {
	if source.Metadata.Type == "library" {
		return errors.New("a library chart cannot be installed")
	}
	for _, required := range source.Metadata.Dependencies {
		present := func(subchart *helmchart.Chart) bool { return subchart.Name() == required.Name }
		isOptional := required.Condition != "" || len(required.Tags) > 0
		if !isOptional && !slices.ContainsFunc(source.Dependencies(), present) {
			return fmt.Errorf("dependency %q is missing from charts/; run helm dependency build", required.Name)
		}
	}
	return checkSyntax(source)
}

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
