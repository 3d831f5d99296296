package crd

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"
)

const (
	open     = "x-kubernetes-preserve-unknown-fields: true"
	null     = "nullable: true"
	anyValue = "{" + open + ", " + null + "}"
)

const definitions = `{
  "port": {"type": "integer", "maximum": 65535, "description": "A port."},
  "a/b c": {"$ref": "#/$defs/port"},
  "tree": {"type": "object", "additionalProperties": false, "properties": {"child": {"$ref": "#/$defs/tree"}}},
  "loop": {"$ref": "#/$defs/loop"}
}`

// Each case is the schema of the one field x, which is required and has no default.
var translations = map[string]struct{ schema, want, note string }{
	"limits":          {schema: `{type: string, minLength: 1, pattern: "^a", enum: [a, ab], $comment: hi}`, want: `{type: string, minLength: 1, pattern: "^a", enum: [a, ab]}`},
	"const":           {schema: `{const: a}`, want: `{type: string, enum: [a]}`},
	"enum with null":  {schema: `{enum: [a, null]}`, want: `{type: string, allOf: [{enum: [a]}], ` + null + `}`},
	"exclusive bound": {schema: `{type: number, exclusiveMinimum: 0}`, want: `{type: number, minimum: 0, exclusiveMinimum: true}`},
	"rounded bounds":  {schema: `{type: integer, exclusiveMinimum: 0.5, maximum: 9.5}`, want: `{type: integer, minimum: 1, maximum: 9}`},
	"nullable":        {schema: `{type: [string, "null"]}`, want: `{type: string, ` + null + `}`},
	"schema or null":  {schema: `{anyOf: [{type: string, maxLength: 3}, {type: "null"}]}`, want: `{type: string, maxLength: 3, ` + null + `}`},
	"int or string":   {schema: `{oneOf: [{type: string}, {type: integer}]}`, want: `{x-kubernetes-int-or-string: true}`},
	"anything":        {schema: `true`, want: anyValue},
	"nothing":         {schema: `false`, want: `{not: {}, ` + open + `}`},
	"open object":     {schema: `{type: object, properties: {a: {type: string}}}`, want: `{type: object, properties: {a: {type: string, ` + null + `}}, ` + open + `}`},
	"closed object":   {schema: `{type: object, properties: {a: true}, additionalProperties: false}`, want: `{type: object, properties: {a: ` + anyValue + `}}`},
	"no type":         {schema: `{properties: {a: true}}`, want: `{properties: {a: ` + anyValue + `}, ` + open + `, ` + null + `}`},
	"map":             {schema: `{type: object, additionalProperties: {type: string}}`, want: `{type: object, additionalProperties: {type: string, ` + null + `}}`},
	"bare list":       {schema: `{type: array}`, want: `{type: array, items: ` + anyValue + `}`},
	"list":            {schema: `{type: array, items: {type: string}, maxItems: 2}`, want: `{type: array, items: {type: string}, maxItems: 2}`},
	"reference":       {schema: `{$ref: "#/$defs/port", description: Mine., maximum: 9}`, want: `{type: integer, maximum: 9, description: Mine.}`},
	"escaped pointer": {schema: `{$ref: "#/$defs/a~1b%20c"}`, want: `{type: integer, maximum: 65535, description: A port.}`},
	"loop":            {schema: `{$ref: "#/$defs/loop"}`, want: anyValue},
	"CEL rule":        {schema: `{type: integer, x-kubernetes-validations: [{rule: self > 1}]}`, want: `{type: integer, x-kubernetes-validations: [{rule: self > 1}]}`},
	"allOf": {
		schema: `{type: object, allOf: [{properties: {a: {type: string}}, required: [a]}, {properties: {a: {maxLength: 2}, b: {type: boolean}}, required: [b]}]}`,
		want:   `{type: object, required: [a, b], properties: {a: {type: string, maxLength: 2}, b: {type: boolean}}, ` + open + `}`,
	},

	"default":         {`{type: string, default: a}`, `{type: string}`, "spec: `default` is not copied (1 in all)"},
	"two types":       {`{type: [boolean, string]}`, `{` + open + `}`, "spec.x: a choice of boolean or string"},
	"real choice":     {`{oneOf: [{required: [a]}, {required: [b]}]}`, anyValue, "spec.x: `oneOf` cannot"},
	"tuple":           {`{type: array, prefixItems: [{type: string}], items: {type: integer}}`, `{type: array, items: ` + anyValue + `}`, "spec.x: `prefixItems` cannot"},
	"unique items":    {`{type: array, items: {type: string}, uniqueItems: true}`, `{type: array, items: {type: string}}`, "spec.x: `uniqueItems` cannot"},
	"key patterns":    {`{type: object, patternProperties: {"^a": true}, additionalProperties: false}`, `{type: object, ` + open + `}`, "spec.x: `patternProperties` cannot"},
	"fields and map":  {`{type: object, properties: {a: true}, additionalProperties: {type: string}}`, `{type: object, properties: {a: ` + anyValue + `}, ` + open + `}`, "spec.x: `additionalProperties` cannot"},
	"recursion":       {`{$ref: "#/$defs/tree"}`, `{type: object, properties: {child: ` + anyValue + `}}`, "spec.x.child: the schema contains itself"},
	"other file":      {`{$ref: "common.json#/definitions/a"}`, anyValue, "spec.x: $ref file:///0/common.json#/definitions/a is in another document"},
	"foreign anchor":  {`{$ref: "urn:example:common#a"}`, anyValue, "spec.x: $ref urn:example:common#"},
	"untyped CEL":     {`{x-kubernetes-validations: [{rule: self > 1}]}`, anyValue, "spec.x: `x-kubernetes-validations` needs a field of one type"},
	"malformed rules": {`{type: string, x-kubernetes-validations: 1}`, `{type: string}`, "spec.x: `x-kubernetes-validations` is not a list"},
}

func toJSON(t testing.TB, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func schemaWith(t testing.TB, field string) []byte {
	t.Helper()
	return fmt.Appendf(nil, `{"$defs": %s, "required": ["x"], "properties": {"x": %s}}`, definitions, toJSON(t, field))
}

func chartWith(schema []byte, defaults map[string]any) *helmchart.Chart {
	return &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "thing", Version: "1.0.0"}, Schema: schema, Values: defaults}
}

func thing(spec props) Kind {
	return Kind{Group: "example.com", Version: "v1", Kind: "Thing", Plural: "things", Spec: spec}
}

func TestSpecSchema(t *testing.T) {
	for name, c := range translations {
		t.Run(name, func(t *testing.T) {
			spec, notes, err := SpecSchema(chartWith(schemaWith(t, c.schema), nil), false)
			if err != nil {
				t.Fatal(err)
			}
			var want props
			if err := yaml.UnmarshalStrict([]byte(c.want), &want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, spec.Properties["x"]); diff != "" {
				t.Error(diff)
			}
			if got := strings.Join(notes, "\n"); len(notes) != min(len(c.note), 1) || !strings.HasPrefix(got, c.note) {
				t.Errorf("got notes %q, want %q", got, c.note)
			}
			if err := Check(t.Context(), Define(thing(spec))); err != nil {
				t.Errorf("the CRD is invalid: %v", err)
			}
		})
	}
}

func TestSpecSchemaStoresDefaultsOnRequest(t *testing.T) {
	for name, c := range map[string]struct {
		schema     string
		defaults   map[string]any
		want, note string
	}{
		"only in the schema":    {schema: `{type: string, default: a}`, want: `"a"`},
		"as in values.yaml":     {schema: `{type: integer, default: 1}`, defaults: map[string]any{"x": 1.0}, want: `1`},
		"unlike values.yaml":    {schema: `{type: string, default: a}`, defaults: map[string]any{"x": "b"}, note: "a different one in values.yaml"},
		"refused by the schema": {schema: `{type: string, default: 1}`, note: "the schema refuses it"},
	} {
		t.Run(name, func(t *testing.T) {
			spec, notes, err := SpecSchema(chartWith(schemaWith(t, c.schema), c.defaults), true)
			var got string
			if stored := spec.Properties["x"].Default; stored != nil {
				got = string(stored.Raw)
			}
			if err != nil || got != c.want || len(notes) != min(len(c.note), 1) || !strings.Contains(strings.Join(notes, ""), c.note) {
				t.Errorf("got default %q, notes %q, error %v; want %q and %q", got, notes, err, c.want, c.note)
			}
		})
	}
}

func TestSpecSchemaErrors(t *testing.T) {
	var levels []string
	for i := range 40 {
		levels = append(levels, fmt.Sprintf(`"%d": {"properties": {"a": {"$ref": "#/$defs/%[2]d"}, "b": {"$ref": "#/$defs/%[2]d"}}}`, i, i+1))
	}
	for schema, want := range map[string]string{
		`{"type": `:            "values.schema.json of thing: unexpected EOF",
		`{"pattern": "(?!a)"}`: "values.schema.json of thing: ",
		`{"type": "array"}`:    "does not describe an object",
		`{"$ref": "#/$defs/0", "$defs": {"40": true, ` + strings.Join(levels, ",") + `}}`: "more than 50000 fields",
	} {
		if _, _, err := SpecSchema(chartWith([]byte(schema), nil), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func FuzzSpecSchema(f *testing.F) {
	for _, c := range translations {
		f.Add(schemaWith(f, c.schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		spec, _, err := SpecSchema(chartWith(schema, nil), false)
		if err != nil {
			return
		}
		if _, err := json.Marshal(spec); err != nil || spec.Type != "object" {
			t.Errorf("got a spec of type %q, and error %v", spec.Type, err)
		}
		if _, err := NewValidator(Define(thing(spec)), "v1"); err != nil {
			t.Errorf("the schema is not structural: %v", err)
		}
	})
}
