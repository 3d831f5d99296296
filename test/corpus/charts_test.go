package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestFindChartsAndTheirSpecs(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"folder/Chart.yaml":      {},
		"packed-1.0.tgz":         {},
		"packed-1.0.corpus.yaml": {Data: []byte("spec: {user: null}")},
		"typo.tar.gz":            {},
		"typo.corpus.yaml":       {Data: []byte("values: {}")},
		"notes/README.md":        {},
	}); err != nil {
		t.Fatal(err)
	}
	charts, err := findCharts([]string{dir, filepath.Join(dir, "packed-1.0.tgz")})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, chart := range charts {
		spec, err := chart.readSpec()
		got = append(got, fmt.Sprint(chart.name, " ", spec, " ", err != nil))
	}
	want := []string{"folder map[] false", "packed-1.0 map[user:<nil>] false", "typo map[] true", "packed-1.0 map[user:<nil>] false"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := findCharts([]string{filepath.Join(dir, "notes")}); err == nil || !strings.Contains(err.Error(), "holds no") {
		t.Errorf("a folder without charts gives %v", err)
	}
}
