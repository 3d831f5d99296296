package annotation

import (
	"fmt"
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{DependsOn, "PostgresCluster/db", "[PostgresCluster/db]"},
		{DependsOn, " Job.batch/a.b ,\r\n secret/c,\n", "[Job.batch/a.b secret/c]"},
		{DependsOn, "db", `"db" is not Kind/name`},
		{DependsOn, "Secret/other/db", "in the resource's own namespace"},
		{DependsOn, "Secret/..", "is not Kind/name"},
		{DependsOn, strings.Repeat("Secret/a,", 33), "32 objects at most"},
		{ValuesFrom, "# none yet\n", "[] []"},
		{ValuesFrom, "\ufeff- {secret: 123, key: on, path: a.b}\r\n- {configMap: b, key: 1.10}\r\n", "[] [key on of Secret/123 key 1.10 of ConfigMap/b]"},
		{ValuesFrom, `[{"resource": "Db/a", "output": "host"}, {resource: Db/b, output: host, optional: true}]`, "[Db/a] [output host of Db/a output host of Db/b]"},
		{ValuesFrom, "{secret: a, key: b}", "line 1: cannot read !!map as a list of entries such as"},
		{ValuesFrom, "- {secret: a, key: b}\n- {secret: a, key: b, namespace: c}", "line 2: field namespace is not known"},
		{ValuesFrom, "- {secret: a, key: b, key: c}", "already defined"},
		{ValuesFrom, "- {secret: a, key: b}\n---\n- {secret: a, key: c}", "one list"},
		{ValuesFrom, "- {secret: a, configMap: a, key: b}", "entry 1: it needs just one of"},
		{ValuesFrom, "- {secret: other/a, key: b}", "own namespace"},
		{ValuesFrom, "- {secret: a}", "a Secret needs the name of a key"},
		{ValuesFrom, "- {resource: Db/a, key: b}", "needs the name of an output"},
		{ValuesFrom, "- {secret: a, key: b, path: 'env[0].value'}", "cannot lead into a list"},
		{ValuesFrom, strings.Repeat("- {secret: a, key: b}\n", 33), "32 entries at most"},
	} {
		controls, err := Parse(map[string]string{c.name: c.value}, Controls{})
		got := fmt.Sprint(controls.Needs(), " ", controls.ValuesFrom)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gives %q, want %q", c.value, got, c.want)
		}
	}
}
