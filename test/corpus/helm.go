package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
)

// release is a revision as the helm CLI prints it.
type release struct {
	Manifest string `json:"manifest"`
	Hooks    []hook `json:"hooks"`
}

type hook struct {
	Manifest       string   `json:"manifest"`
	Events         []string `json:"events"`
	DeletePolicies []string `json:"delete_policies"`
}

// inputs are what a revision is rendered from.
type inputs struct {
	chart string
	spec  map[string]any
}

func (s *site) helm(ctx context.Context, into any, stdin string, args ...string) error {
	out, err := s.output(ctx, stdin, "helm", append(args, "--output=json")...)
	if err != nil {
		return err
	}
	return json.Unmarshal(out, into)
}

// dryRun returns what the helm CLI would install, or upgrade to, in this cluster.
func (s *site) dryRun(ctx context.Context, in inputs) (rendered release, err error) {
	values, err := json.Marshal(in.spec)
	if err != nil {
		return rendered, err
	}
	err = s.helm(ctx, &rendered, string(values), "upgrade", "--install", releaseName, in.chart, "--dry-run=server", "--reset-values", "--values=-")
	return rendered, err
}

// expect has the helm CLI render a second time, to learn which parts of first it makes up anew.
func (s *site) expect(ctx context.Context, in inputs, first release) (expectation, error) {
	// A timestamp in the chart must differ between the two, so the second render starts in a later second.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	second, err := s.dryRun(ctx, in)
	return expectation{first, second}, err
}

// expectInstall is dryRun and expect, for a cluster that lacks the chart's crds/. Helm installs those before it
// renders, but not in a dry run. So they are there for the two renders, and are then removed for the operator to install.
func (s *site) expectInstall(ctx context.Context, in inputs, crds string) (expectation, error) {
	if crds != "" {
		if err := s.apply(ctx, crds, "--force-conflicts", "--validate=false"); err != nil {
			return expectation{}, err
		}
		if err := s.awaitCRDs(ctx); err != nil {
			return expectation{}, err
		}
	}
	first, err := s.dryRun(ctx, in)
	if err != nil {
		return expectation{}, err
	}
	expected, err := s.expect(ctx, in, first)
	if err != nil || crds == "" {
		return expected, err
	}
	return expected, s.kubectl(ctx, crds, "delete", "--ignore-not-found", "-f", "-")
}

func (s *site) awaitCRDs(ctx context.Context) error {
	return await(ctx, func() error {
		return s.kubectl(ctx, "", "wait", "customresourcedefinitions", "--all", "--for=condition=Established")
	})
}

// loadEnabled loads a chart with only the subcharts that the spec enables, and with their defaults.
func loadEnabled(in inputs) (*helmchart.Chart, error) {
	chart, err := loader.Load(in.chart)
	if err != nil {
		return nil, err
	}
	return chart, chartutil.ProcessDependenciesWithMerge(chart, in.spec)
}

// crdsOf returns the files under crds/ as one stream, or "" if they hold no object.
func crdsOf(chart *helmchart.Chart) (string, error) {
	var files []string
	for _, crd := range chart.CRDObjects() {
		if path.Base(crd.File.Name) != "kustomization.yaml" { // Helm would fail on it.
			files = append(files, string(crd.File.Data))
		}
	}
	stream := "---\n" + strings.Join(files, "\n---\n")
	if objects, err := parseObjects(stream); err != nil || len(objects) == 0 {
		return "", err
	}
	return stream, nil
}

func (s *site) readRevision(ctx context.Context, revision int) (stored release, err error) {
	err = s.helm(ctx, &stored, "", "status", releaseName, "--revision="+strconv.Itoa(revision))
	return stored, err
}

// expectHistory fails unless the release ends with this revision, and none has failed on the way.
func (s *site) expectHistory(ctx context.Context, last int) error {
	var history []struct {
		Revision    int    `json:"revision"`
		Status      string `json:"status"`
		Description string `json:"description"`
	}
	if err := s.helm(ctx, &history, "", "history", releaseName); err != nil {
		return err
	}
	for _, entry := range history {
		if entry.Revision > last || !slices.Contains([]string{"deployed", "superseded"}, entry.Status) {
			return fmt.Errorf("the history should end with %d good revisions, but %d is %s: %s", last, entry.Revision, entry.Status, entry.Description)
		}
	}
	return nil
}
