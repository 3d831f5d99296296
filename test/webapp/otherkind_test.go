package webapp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var vaultProject = map[string]string{
	"watches.yaml":             "- {group: example.com, version: v1, kind: Vault, chart: vault}",
	"vault/Chart.yaml":         "{apiVersion: v2, name: vault, version: 1.0.0}",
	"vault/values.schema.json": `{"additionalProperties": false, "properties": {"pin": {"$ref": "#/$defs/pin"}, "token": {"type": "string"}}, "$defs": {"pin": {"type": "string"}}}`,
	"vault/templates/secret.yaml": `apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {pin: {{ quote .Values.pin }}, door: north-gate}`,
	"vault/templates/configmap.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {login: "user:{{ .Values.token }}"}`,
}

// From a chart to a CRD, a release and a diff, with nothing of WebApp's.
func TestCommandsServeAnotherKind(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "vault", "templates"), 0o700))
	for name, content := range vaultProject {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	vault := func(spec string) string {
		return "apiVersion: example.com/v1\nkind: Vault\nmetadata: {name: main}\nspec: {" + spec + "}"
	}
	s, watchesFlag := newSession(t), "--watches-file="+filepath.Join(dir, "watches.yaml")
	diff := func(spec string, wantCode int, patterns ...string) string {
		return s.diffWith([]string{watchesFlag}, vault(spec), wantCode, patterns...)
	}
	diff("pin: old-secret", 2, "the cluster lacks the CRD")

	generated, err := execute("", operator, "crd", filepath.Join(dir, "vault"), "--group=example.com", "--kind=Vault")
	must(t, err)
	s.run(generated, "kubectl", "apply", "-f", "-")
	s.eventually("No resources found", "get", "vaults")
	diff("pni: old-secret", 2, `unknown field "spec.pni"`)

	second, err := server.RunOperator(t.Context(), operator, watchesFlag)
	must(t, err)
	defer func() { must(t, second.Kill()) }()
	s.run(vault("pin: old-secret, token: first-secret"), "kubectl", "apply", "-f", "-")
	s.eventually(`PHASE.*\nmain +Running`, "get", "vaults")

	diff("pin: old-secret, token: first-secret", 0, `\A\z`)
	out := diff("pin: new-secret, token: second-secret", 1, `ConfigMap/main\n# Only masked text differs`,
		`^   door: '\*\*\*'\n-  pin: '\*\*\* \(before\)'\n\+  pin: '\*\*\* \(after\)'$`)
	if strings.Contains(out, "-secret") || strings.Contains(out, "north-gate") {
		t.Errorf("the diff shows Secret data:\n%s", out)
	}
}
