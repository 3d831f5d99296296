package manifests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func TestAlerts(t *testing.T) {
	type prometheusRule struct {
		Spec map[string]any `json:"spec"`
	}
	rules, err := json.Marshal(objectsOf[prometheusRule](t, build(t, everyComponent), "PrometheusRule")[0].Spec)
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "cases.yaml"), []byte(readFile(t, "testdata/alerts.yaml")), 0o600))
	output(t, command(t, "promtool", "check", "rules", filepath.Join(dir, "rules.yaml")))
	output(t, command(t, "promtool", "test", "rules", filepath.Join(dir, "cases.yaml")))
}
