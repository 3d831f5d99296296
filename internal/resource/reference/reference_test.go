package reference

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
)

var app = manifest.Owner{GVK: schema.GroupVersionKind{Group: "own.io", Version: "v1", Kind: "App"}, NamespacedName: types.NamespacedName{Namespace: "team", Name: "app"}, UID: "app"}

func filesOf(t *testing.T, objects ...string) (files Files) {
	t.Helper()
	for _, text := range objects {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), obj); err != nil {
			t.Fatal(err)
		}
		files = append(files, obj)
	}
	return files
}

func controlsOf(t *testing.T, name, value string) annotation.Controls {
	t.Helper()
	controls, err := annotation.Parse(map[string]string{name: value}, annotation.Controls{})
	if err != nil {
		t.Fatal(err)
	}
	return controls
}

func secret(metadata, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s, %s, data: {k: %q}}", metadata, base64.StdEncoding.EncodeToString([]byte(data)))
}

func TestReadValues(t *testing.T) {
	const text, document = "{secret: s, key: k, path: a.b}", "{secret: s, key: k}"
	plain := func(data string) string { return secret("}", data) }
	db := "{apiVersion: db.io/v1, kind: Db, metadata: {name: d}, status: {outputs: {port: 5432, all: {a: {c: 1}}, hidden: 'x[redacted]'}}}"
	for name, c := range map[string]struct{ entries, object, want string }{
		"text is never parsed":       {text, plain("true\n"), `{"a":{"b":"true\n"}} ["true\n"]`},
		"empty text is there":        {text, plain(""), `{"a":{"b":""}}`},
		"a document":                 {document, plain("a: {pin: 1234, big: 9007199254740993, ok: true}"), `{"a":{"big":9007199254740993,"ok":true,"pin":1234}} ["9007199254740993" "1234"]`},
		"one saved on Windows":       {document, plain("\ufeff---\r\na: é\r\n"), `{"a":"é"}`},
		"one saved by PowerShell":    {document, plain("\xff\xfea\x00:\x00 \x00b\x00\r\x00\n\x00"), `{"a":"b"}`},
		"several documents":          {document, plain("a: {b: 1}\n---\n# none\n---\na: {c: 2}"), `{"a":{"b":1,"c":2}}`},
		"an empty one":               {document, plain(""), `{}`},
		"one that does not parse":    {document, plain("a: 1\nb: *hunter22"), "ValuesRefused: Cannot use key k of Secret/s: it is not valid YAML (the parser's message is withheld)"},
		"a repeated key":             {document, plain("hunter22: 1\nhunter22: 2"), "(line 2: the parser's message is withheld)"},
		"a password without a path":  {document, plain("hunter22"), "its entry needs a path"},
		"bytes":                      {text, plain("\xff"), "not UTF-8"},
		"too much":                   {text, plain(strings.Repeat("a", 1<<20)), "the limit is"},
		"a missing key":              {"{secret: s, key: other}", plain(""), "ValuesMissing: Waiting for key other of Secret/s: there is no such key"},
		"an optional one":            {"{secret: s, key: other, optional: true}, {configMap: none, key: k, optional: true}", plain(""), "{}"},
		"another namespace's":        {text, secret("namespace: other}", "a"), "ValuesMissing"},
		"a token":                    {text, secret("}, type: kubernetes.io/service-account-token", "a"), "a token for the API server"},
		"a record":                   {text, secret("}, type: helm.sh/release.v1", "a"), "a record of Helm's"},
		"a record in a ConfigMap":    {"{configMap: c, key: k}", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {owner: helm}}}", "a record of Helm's"},
		"a Secret as it is typed":    {text, "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: typed}}", `{"a":{"b":"typed"}}`},
		"outputs keep their type":    {"{resource: Db/d, output: all}, {resource: db.db.io/d, output: port, path: a.b}", db, `{"a":{"b":5432,"c":1}} []`},
		"an output that is to come":  {"{resource: Db/d, output: host, path: a}", db, "ValuesMissing"},
		"an output that is masked":   {"{resource: Db/d, output: hidden, path: a}", db, "it is masked"},
		"a kind of some other group": {"{resource: Db.other.io/d, output: port, path: a}", db, "ValuesMissing"},
	} {
		values, problem := ReadValues(t.Context(), filesOf(t, c.object), app, controlsOf(t, annotation.ValuesFrom, "["+c.entries+"]").ValuesFrom, &Trail{})
		encoded, _ := json.Marshal(values.Table)
		got := fmt.Sprintf("%s %q", encoded, values.Secrets)
		if problem != nil {
			got = fmt.Sprint(problem.Reason, ": ", problem.Message)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter22") {
			t.Errorf("%s: got %.300s, want %s", name, got, c.want)
		}
	}
}

func TestDependencies(t *testing.T) {
	thing := func(group, name, needs, condition string) string {
		return fmt.Sprintf("{apiVersion: %s/v1, kind: App, metadata: {name: %s, uid: %[2]s, annotations: {%s: %q}}, status: {conditions: [%s]}}", group, name, annotation.DependsOn, needs, condition)
	}
	const ready, waiting, stalled = "{type: Ready, status: 'True'}", "{type: Reconciling, status: 'True'}", "{type: Stalled, status: 'True', message: private}"
	self := thing("own.io", "app", "App/a", waiting)
	for name, c := range map[string]struct {
		objects []string
		want    string
	}{
		"ready":                          {[]string{thing("own.io", "a", "", ready)}, "<nil> "},
		"failed, and its message is not": {[]string{thing("own.io", "a", "", stalled)}, "App/a has failed "},
		"the resource's group is first":  {[]string{thing("x.io", "a", "", ready), thing("own.io", "a", "", waiting)}, "App/a is not ready "},
		"two other groups":               {[]string{thing("x.io", "a", "", ready), thing("y.io", "a", "", ready)}, "write App.x.io/a or App.y.io/a "},
		"a long cycle":                   {[]string{self, thing("own.io", "a", "App/none, App/b", waiting), thing("own.io", "b", "App/app", waiting)}, "App/app -> App/a -> App/b -> App/app"},
		"one that a ready object breaks": {[]string{self, thing("own.io", "a", "App/b", waiting), thing("own.io", "b", "App/app", ready)}, "App/a is not ready "},
		"a cycle of others":              {[]string{self, thing("own.io", "a", "App/b", waiting), thing("own.io", "b", "App/a", waiting)}, "App/a is not ready "},
	} {
		dependencies, targets := Dependencies{Reader: filesOf(t, c.objects...), From: app}, controlsOf(t, annotation.DependsOn, "App/a").DependsOn
		if got := fmt.Sprint(dependencies.Check(t.Context(), targets), " ", dependencies.Cycle(t.Context(), targets)); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %q, want %q at its end", name, got, c.want)
		}
	}
}

func TestAJobIsWaitedForUntilItHasCompleted(t *testing.T) {
	for fields, isReady := range map[string]bool{"active: 1": false, "conditions: [{type: Complete, status: 'True'}]": true} {
		job := "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, status: {startTime: '2030-01-01T00:00:00Z', " + fields + "}}"
		dependencies := Dependencies{Reader: filesOf(t, job), From: app}
		if problem := dependencies.Check(t.Context(), controlsOf(t, annotation.DependsOn, "Job/a").DependsOn); (problem == nil) != isReady {
			t.Errorf("with %s: %v", fields, problem)
		}
	}
}
