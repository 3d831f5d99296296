package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// subject is a chart to try.
type subject struct {
	// name is the name of its folder or archive, without the extension.
	name, path string
}

// findCharts takes each path for a chart, or else for a folder of charts.
func findCharts(paths []string) (found []subject, err error) {
	for _, path := range paths {
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		if chart, ok := chartAt(path); ok {
			found = append(found, chart)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		before := len(found)
		for _, entry := range entries {
			if chart, ok := chartAt(filepath.Join(path, entry.Name())); ok {
				found = append(found, chart)
			}
		}
		if len(found) == before {
			return nil, fmt.Errorf("%s holds no folder with a Chart.yaml, and no .tgz", path)
		}
	}
	return found, nil
}

func chartAt(path string) (subject, bool) {
	name := filepath.Base(path)
	if _, err := os.Stat(filepath.Join(path, "Chart.yaml")); err == nil {
		return subject{name, path}, true
	}
	for _, extension := range []string{".tgz", ".tar.gz"} {
		if name, ok := strings.CutSuffix(name, extension); ok {
			return subject{name, path}, true
		}
	}
	return subject{}, false
}

// readSpec returns the spec in NAME.corpus.yaml beside the chart, or an empty one.
func (s subject) readSpec() (map[string]any, error) {
	path := filepath.Join(filepath.Dir(s.path), s.name+".corpus.yaml")
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var file struct {
		Spec map[string]any `json:"spec"`
	}
	if err := yaml.UnmarshalStrict(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if file.Spec == nil {
		return map[string]any{}, nil
	}
	return file.Spec, nil
}
