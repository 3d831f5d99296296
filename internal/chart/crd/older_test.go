package crd

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/valuepath"
	"example.com/webapp-operator/internal/chart/versions"
)

func TestAddOlderVersions(t *testing.T) {
	type path = valuepath.Path
	const count, rule = "{type: integer, minimum: 1}", "x-kubernetes-validations: [{rule: has(self.scaling)}]"
	rewritten := &expression.Expression{}
	for name, c := range map[string]struct {
		spec  string
		field versions.Field
		want  string
	}{
		"a required field leaves its table empty": {
			"required: [scaling], " + rule + ", properties: {scaling: {type: object, required: [min], properties: {min: " + count + "}}}",
			versions.Field{From: path{"replicas"}, To: path{"scaling", "min"}}, "required: [replicas], properties: {replicas: " + count + "}",
		},
		"a table keeps its other fields": {
			"properties: {scaling: {type: object, required: [min], properties: {min: " + count + ", max: " + count + "}}}",
			versions.Field{From: path{"old", "count"}, To: path{"scaling", "min"}},
			"properties: {old: {type: object, properties: {count: " + count + "}}, scaling: {type: object, properties: {max: " + count + "}}}",
		},
		"a rewritten field has only its type": {
			"required: [memory], properties: {memory: {type: string, default: 1Gi}}", versions.Field{From: path{"mi"}, To: path{"memory"}, Up: rewritten, Down: rewritten, Type: expression.Integer},
			"properties: {mi: {type: integer, description: Later versions have this as spec.memory.}}",
		},
		"a field that only the older has": {"", versions.Field{From: path{"legacy"}}, "properties: {legacy: {x-kubernetes-preserve-unknown-fields: true}}"},
		"an open spec has any field": {
			"x-kubernetes-preserve-unknown-fields: true", versions.Field{From: path{"a"}, To: path{"b", "c"}, Type: expression.Boolean},
			"x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: boolean, description: Later versions have this as spec.b.c.}}",
		},
		"a field that is not there": {"", versions.Field{From: path{"a"}, To: path{"b"}}, "version v1: fields[0] goes to b, which the chart's schema does not have"},
	} {
		var spec, want props
		if err := yaml.UnmarshalStrict([]byte("{type: object, "+c.spec+"}"), &spec); err != nil {
			t.Fatal(err)
		}
		def := Define(Kind{Group: "example.com", Version: "v2", Kind: "Site", Plural: "sites", Spec: spec})
		if err := AddOlderVersions(def, []versions.Older{{Name: "v1", Fields: []versions.Field{c.field}}}, types.NamespacedName{Namespace: "a", Name: "b"}); err != nil {
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		if err := yaml.UnmarshalStrict([]byte("{type: object, "+c.want+"}"), &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, schemaOf(def, "v1").Properties["spec"], cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if err := Check(t.Context(), def); err != nil || !cmp.Equal(spec, schemaOf(def, "v2").Properties["spec"]) {
			t.Errorf("%s: the CRD is refused (%v), or the chart's version has changed", name, err)
		}
	}
}
