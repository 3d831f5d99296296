package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"

	"example.com/webapp-operator/internal/chart"
)

// repository is a Helm repository on loopback, with one version of the benchmark's chart.
type repository struct {
	*httptest.Server
	latest atomic.Pointer[published]
}

type published struct {
	version string
	archive []byte
}

func (p *published) digest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256(p.archive)) }

const archivePath = "/bench.tgz"

// withRepository serves the trial's version of the chart for the length of use.
func (t *trial) withRepository(use func(*repository) error) error {
	r := &repository{}
	if err := r.publish(t.chartVersion); err != nil {
		return err
	}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if latest := r.latest.Load(); req.URL.Path == archivePath {
			_, _ = w.Write(latest.archive) // The reader checks the digest.
		} else {
			fmt.Fprintf(w, "entries: {bench: [{version: %s, digest: %q, urls: [%s]}]}", latest.version, latest.digest(), archivePath)
		}
	}))
	defer r.Close()
	return use(r)
}

// publish replaces the chart. Its version is in a label of all five objects.
func (r *repository) publish(version string) error {
	loaded, err := chart.Load(chartDir())
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(slices.Clone(loaded.Files()), func(file *chart.File) bool { return file.Name == "Chart.yaml" })
	files = append(files, &chart.File{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: bench, version: " + version + "}")})
	if loaded, err = chart.FromFiles(files); err != nil {
		return err
	}
	archive, err := loaded.Archive()
	r.latest.Store(&published{version, archive})
	return err
}
