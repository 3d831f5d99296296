package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const webAppHead = "apiVersion: myapp.example.com/v1\nkind: WebApp\n"

// offlineCase is one run of a command that needs no cluster. Each list holds text that must appear.
type offlineCase struct {
	args, stdin        string
	out, notes, errors []string
}

func (c offlineCase) check(t *testing.T, cmd *cobra.Command) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.SetArgs(append([]string{}, strings.Fields(c.args)...))
	cmd.SetIn(strings.NewReader(c.stdin))
	cmd.SetOut(&stdout)
	cmd.SetErr(&stderr)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	var failure string
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		failure = err.Error()
	}
	for name, stream := range map[string]struct {
		got  string
		want []string
	}{"output": {stdout.String(), c.out}, "notes": {stderr.String(), c.notes}, "error": {failure, c.errors}} {
		if len(stream.want) == 0 && stream.got != "" {
			t.Errorf("unexpected %s:\n%s", name, stream.got)
		}
		for _, want := range stream.want {
			if !strings.Contains(stream.got, want) {
				t.Errorf("%q is not in the %s:\n%s", want, name, stream.got)
			}
		}
	}
	return stdout.String()
}

// enterProject changes to a folder with a chart and a watches file for the kind Note.
func enterProject(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"notes.yaml": "- {group: example.com, version: v1, kind: Note, chart: note}",
		"evolved.yaml": `- {group: example.com, version: v2, kind: Note, chart: note, valuesFrom: true, defaults: {ink: "resource.metadata.?labels.ink.orValue(null)"},
			outputs: {length: {expression: size(resource.spec.text), type: integer, column: Length}}, olderVersions: [{version: v1, fields: [{from: words, to: text}]}]}`,
		"slip.yaml":        "- {group: example.com, version: v1, kind: Note, chart: note, defaults: {spec.ink: resource.metadata.name}}",
		"note/Chart.yaml":  "{apiVersion: v2, name: note, version: 1.0.0}",
		"note/values.yaml": "size: 1",
		"note/values.schema.json": `{"required": ["text", "size"], "additionalProperties": false, "properties": {
			"text": {"type": "string", "not": {"const": "x"}}, "size": {"type": "integer"}, "ink": {"type": "string", "default": "blue"}}}`,
		"note/templates/note.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {
			seen: "{{ .Values.text }} {{ .Values.ink }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "a/v1" }}"}}
			{{- if eq .Values.text "rude" }}{{ fail "be polite" }}{{ end }}`,
		"bare/Chart.yaml": "{apiVersion: v2, name: bare, version: 1.0.0}",
		"apps/a.yaml":     webAppHead + "metadata: {name: good}\nspec: {image: nginx}",
		"apps/b.yaml":     webAppHead + "metadata: {name: bad}\nspec: {image: nginx, replicas: 0, prot: 80}",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRender(t *testing.T) {
	enterProject(t)
	const shop = webAppHead + "metadata: {name: shop}\n"
	const note = "apiVersion: example.com/v1\nkind: Note\nmetadata: {name: a}\n"
	for name, c := range map[string]offlineCase{
		"objects and hooks": {
			args: "-f - -n team", stdin: shop + "spec: {image: nginx, migration: {command: [up]}}",
			out: []string{"kind: Deployment", "kind: Service", `namespace: "team"`, "# Source: webapp/templates/migration.yaml"},
		},
		"output of kubectl get": {
			args: "-f -", out: []string{`namespace: "prod"`},
			stdin: `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "myapp.example.com/v1", "kind": "WebApp",
				"metadata": {"name": "shop", "namespace": "prod", "uid": "1", "generation": 4, "resourceVersion": "9", "creationTimestamp": "2026-01-01T00:00:00Z"},
				"spec": {"image": "nginx"}, "status": {"phase": "Running", "future": 1}}]}`,
		},
		"other kinds": {
			args: "-f -", stdin: "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n---\n" + shop + "spec: {image: nginx}",
			out: []string{"kind: Deployment"}, notes: []string{"stdin: Secret db is passed over"},
		},
		"only kinds that the watches file lacks": {args: "-f apps/a.yaml --watches-file notes.yaml", notes: []string{"WebApp good is passed over"}},
		"every fault, and the good resources too": {
			args: "-f apps -f gone.yaml", out: []string{`name: "good"`},
			errors: []string{"apps/b.yaml: WebApp bad: spec.prot: Forbidden: unknown field", "apps/b.yaml: WebApp bad: spec.replicas: Invalid value: 0: must be at least 1: to run no pods, set spec.stopped", "gone.yaml"},
		},
		"a pattern": {
			args: "-f -", stdin: shop + "spec: {image: nginx, healthPath: healthz}",
			errors: []string{`spec.healthPath: Invalid value: "healthz": must be a path that starts with /`},
		},
		"a slip": {
			args: "-f -", stdin: shop + "spec: {image: nginx, resources: {limits: {memory: 512m}}}",
			out: []string{"kind: Deployment"}, notes: []string{"spec.resources.limits.memory is in thousandths of a byte"},
		},
		"CEL rule": {
			args: "-f -", stdin: shop + "spec: {image: nginx, autoscaling: {maxReplicas: 2}}",
			errors: []string{"stdin: WebApp shop: spec.autoscaling: ", "needs resources.requests.cpu"},
		},
		"bad control": {
			args: "-f -", stdin: webAppHead + "metadata: {name: shop, annotations: {myapp.example.com/paused: maybe}}\nspec: {image: nginx}",
			errors: []string{"stdin: WebApp shop: ", "myapp.example.com/paused"},
		},
		"mistyped kind": {
			args: "-f -", stdin: "apiVersion: myapp.example.com/v1\nkind: Webapp\nmetadata: {name: \"a\\nb\"}",
			errors: []string{`stdin: Webapp a\nb: kind "Webapp" of myapp.example.com/v1 is not watched, but WebApp`},
		},
		"unquoted name":   {args: "-f -", stdin: webAppHead + "metadata: {name: no}", errors: []string{"metadata.name: false is not a string"}},
		"no name":         {args: "-f -", stdin: webAppHead, errors: []string{"stdin: WebApp: metadata.name: Required"}},
		"other namespace": {args: "-f - -n a", stdin: webAppHead + "metadata: {name: x, namespace: b}", errors: []string{`"b" differs from --namespace "a"`}},
		"no flag":         {errors: []string{"-f FILE"}},
		"no objects":      {args: "-f -", stdin: "# nothing", errors: []string{"no objects"}},
		"another kind": {
			args: "-f - --watches-file notes.yaml --kube-version 1.31.2 --api-versions a/v1", stdin: note + "spec: {text: hi, ink: red}",
			out: []string{"hi red v1.31.2 true"}, notes: []string{"checked only by its chart"},
		},
		"a chart's refusal": {
			args: "-f - --watches-file notes.yaml", stdin: note + "spec: {text: rude}",
			notes: []string{"--crd"}, errors: []string{"stdin: Note a: ", "note.yaml:3", "be polite"},
		},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, newRenderCommand()) })
	}
}
