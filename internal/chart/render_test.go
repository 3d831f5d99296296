package chart

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"example.com/webapp-operator/internal/cluster/discovery"
)

func load(files map[string]string) (*Chart, error) {
	folder := fstest.MapFS{"app/Chart.yaml": {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")}}
	for name, text := range files {
		folder["app/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return LoadFS(folder, "app")
}

func cluster(t *testing.T, version string, apis ...string) *discovery.Snapshot {
	t.Helper()
	snapshot, err := OfflineAPIs(version, apis)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// Helm's own .Capabilities is the oracle for what each template prints.
func TestCapabilitiesReadAsHelmsAndAreNoted(t *testing.T) {
	apis, served := cluster(t, "1.34.3", "a.io/v1"), map[string]bool{"a.io/v1": true}
	for template, c := range map[string]struct {
		asked  Capabilities
		listed bool
	}{
		`{{ .Capabilities.APIVersions.Has "a.io/v1" }} {{ .Capabilities.APIVersions.Has "b.io/v1" }}`: {asked: Capabilities{APIs: map[string]bool{"a.io/v1": true, "b.io/v1": false}}},
		`{{ if and false (.Capabilities.APIVersions.Has "b.io/v1") }}{{ end }}`:                       {},
		`{{ $apis := $.Capabilities.APIVersions }}{{ $apis.Has "a.io/v1" }}`:                          {asked: Capabilities{APIs: served}},
		`{{ (deepCopy .).Capabilities.APIVersions.Has "a.io/v1" }}`:                                   {asked: Capabilities{APIs: served}},
		`{{ tpl "{{ .Capabilities.APIVersions.Has \"a.io/v1\" }}" . }}`:                               {asked: Capabilities{APIs: served}},
		`{{ has "a.io/v1" .Capabilities.APIVersions }} {{ len .Capabilities.APIVersions }}`:           {listed: true},
		`{{ range .Capabilities.APIVersions }}{{ if eq . "a.io/v1" }}yes{{ end }}{{ end }}`:           {listed: true},
		`{{ (.Capabilities | toJson | fromJson).APIVersions | has "a.io/v1" }}`:                       {listed: true},
		`{{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.GitVersion }}`:                  {asked: Capabilities{KubeVersion: "1.34"}},
		`{{ .Capabilities.HelmVersion.Version }} {{ .Capabilities | toString }}`:                      {},
	} {
		source, err := load(map[string]string{"templates/NOTES.txt": template})
		if err != nil {
			t.Fatal(err)
		}
		out, err := source.Render(t.Context(), nil, Input{Name: "app", Values: []byte("{}"), APIs: apis})
		helms, helmErr := engine.Render(source.Copy(), chartutil.Values{"Capabilities": helmCapabilities(apis), "Values": chartutil.Values{}})
		if want := helms["app/templates/NOTES.txt"]; err != nil || helmErr != nil || out.Notes != want {
			t.Errorf("%s gives %q and %v, and with Helm %q and %v", template, out.Notes, err, want, helmErr)
		}
		if diff := cmp.Diff(c.asked, out.Asked, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Capabilities{}, "Listed")); diff != "" || c.listed != (out.Asked.Listed != "") {
			t.Errorf("%s: the list's digest is %q, and the questions differ:\n%s", template, out.Asked.Listed, diff)
		}
	}
}

func TestAnswersDiffer(t *testing.T) {
	asked := Capabilities{APIs: map[string]bool{"a.io/v1": true, "b.io/v1": false}, KubeVersion: "1.34"}
	down := cluster(t, "1.34.3")
	down.Unknown = []string{"a.io"}
	for name, c := range map[string]struct {
		apis *discovery.Snapshot
		want bool
	}{
		"another API and another patch": {cluster(t, "1.34.9", "a.io/v1", "b.io/v2"), false},
		"one has come":                  {cluster(t, "1.34.3", "a.io/v1", "b.io/v1"), true},
		"one has gone":                  {cluster(t, "1.34.3"), true},
		"one is down":                   {down, false},
		"another minor version":         {cluster(t, "1.35.0", "a.io/v1"), true},
	} {
		if got := asked.AnswersDiffer(c.apis); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestLoadNamesAFunctionThatHelm3Lacks(t *testing.T) {
	const newer = "{{ if .Values.never }}{{ mustToYaml . }}{{ end }}"
	optional := func(enabled bool) map[string]string {
		return map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}", "values.yaml": fmt.Sprintf("sub: {enabled: %t}", enabled),
			"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/templates/a.yaml": newer,
		}
	}
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"in a template":           {map[string]string{"templates/a.yaml": newer}, `app/templates/a.yaml:1): function "mustToYaml" not defined`},
		"in a partial":            {map[string]string{"templates/_a.tpl": newer}, `app/templates/_a.tpl:1): function "mustToYaml"`},
		"in a subchart":           {optional(true), `sub/templates/a.yaml:1): function "mustToYaml"`},
		"in one that is off":      {optional(false), "<nil>"},
		"a template that refuses": {map[string]string{"templates/a.yaml": `{{ required "image" .Values.image }}`}, "<nil>"},
	} {
		if _, err := load(c.files); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: the error is %v, want %q", name, err, c.want)
		}
	}
}

func TestRenderRefuses(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"requires Kubernetes >=1.40": {"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, kubeVersion: '>=1.40'}"},
		"do not match the schema":    {"values.schema.json": `{"required": ["image"]}`},
		"YAML parse error":           {"templates/a.yaml": "a: b: c"},
	} {
		source, err := load(files)
		if err == nil {
			_, err = source.Render(t.Context(), nil, Input{Name: "app", Values: []byte("{}"), APIs: cluster(t, "1.34.3")})
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
