package webapp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// serveKind installs the CRD that the command crd generates for a chart. No operator watches the kind.
func (s *session) serveKind(kind, schema, defaults string) {
	s.Helper()
	dir := filepath.Join(s.TempDir(), "chart")
	must(s.T, os.CopyFS(dir, fstest.MapFS{
		"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: chart, version: 1.0.0}")},
		"values.schema.json": {Data: []byte(schema)},
		"values.yaml":        {Data: []byte(defaults)},
	}))
	generated, err := execute("", operator, "crd", dir, "--group=example.com", "--kind="+kind)
	must(s.T, err)
	s.run(generated, "kubectl", "apply", "-f", "-")
	s.eventually("No resources found", "get", strings.ToLower(kind))
}

// Helm 4's --wait and Flux judge a resource by kstatus.
func TestUnseenResourceIsNotReady(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.serveKind("Unseen", "{}", "")
	for _, manifest := range []string{document("port: 80"), "{apiVersion: example.com/v1, kind: Unseen, metadata: {name: shop}}"} {
		// The answer to the request shows the resource before any operator can have seen it.
		created := parse(t, s.run(manifest, "kubectl", "create", "-f", "-", "-o", "json"))
		result, err := kstatus.Compute(created)
		must(t, err)
		if result.Status != kstatus.InProgressStatus || !strings.Contains(result.Message, "observed generation is -1") {
			t.Errorf("a new %s is %s: %s", created.GetKind(), result.Status, result.Message)
		}
	}
	s.awaitReady("shop")
	result, err := kstatus.Compute(parse(t, s.kubectl("get", "wa", "shop", "-o", "json")))
	must(t, err)
	if result.Status != kstatus.CurrentStatus {
		t.Errorf("a ready WebApp is %s: %s", result.Status, result.Message)
	}
}

// This is what docs/cli.md says of each way to send a null.
func TestNullsReachAGeneratedKind(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.serveKind("Nullable", `{"properties": {"level": {"enum": ["low", "high"]}, "user": {"type": "integer"}, "limits": {"type": "object"}}}`,
		"{level: low, user: 1001, limits: {cpu: 1}}")
	resource := func(spec string) string {
		return `{"apiVersion": "example.com/v1", "kind": "Nullable", "metadata": {"name": "shop"}, "spec": ` + spec + `}`
	}
	const set, nulls = `{"level":"high","limits":{"cpu":2},"user":1}`, `{"level":null,"limits":null,"user":null}`
	const jsonPatch = `[{"op": "add", "path": "/spec", "value": ` + nulls + `}]`
	serverSide := []string{"apply", "--server-side", "-f", "-"}
	for name, c := range map[string]struct {
		// before is the spec that is there already, if any.
		before  string
		command []string
		want    string
	}{
		"create":                   {"", []string{"create", "-f", "-"}, nulls},
		"server-side apply, anew":  {"", serverSide, nulls},
		"server-side apply, again": {set, serverSide, nulls},
		"replace":                  {set, []string{"replace", "-f", "-"}, nulls},
		"JSON patch":               {set, []string{"patch", "nullable/shop", "--type=json", "-p", jsonPatch}, nulls},
		"client-side apply, anew":  {"", []string{"apply", "-f", "-"}, "{}"},
		"client-side apply, again": {set, []string{"apply", "-f", "-"}, "{}"},
		"merge patch":              {set, []string{"patch", "nullable/shop", "--type=merge", "-p", `{"spec": ` + nulls + `}`}, "{}"},
	} {
		if c.before != "" {
			s.run(resource(c.before), "kubectl", serverSide...)
		}
		s.run(resource(nulls), "kubectl", c.command...)
		if got := s.get("nullable", "{.spec}"); got != c.want {
			t.Errorf("%s: the stored spec is %s, want %s", name, got, c.want)
		}
		s.kubectl("delete", "nullable", "shop")
	}
	out, err := execute(resource(`{"level": "none"}`), "kubectl", "create", "--dry-run=server", "-f", "-")
	if err == nil || !strings.Contains(out, `spec.level: Unsupported value: "none"`) {
		t.Errorf("a value outside the enum gives %v: %s", err, out)
	}
}
