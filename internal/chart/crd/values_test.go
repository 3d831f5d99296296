package crd

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const open = "x-kubernetes-preserve-unknown-fields: true"

const definitions = `{
  "port": {"type": "integer", "maximum": 65535, "description": "A port."},
  "a/b c": {"$ref": "#/$defs/port"},
  "tree": {"type": "object", "additionalProperties": false, "properties": {"child": {"$ref": "#/$defs/tree"}}},
  "loop": {"$ref": "#/$defs/loop"}
}`

// Each case is the schema of the one field x.
var translations = map[string]struct{ schema, want, note string }{
	"limits":           {schema: `{type: string, minLength: 1, pattern: "^a", enum: [a, ab], $comment: hi}`, want: `{type: string, minLength: 1, pattern: "^a", enum: [a, ab]}`},
	"const":            {schema: `{const: a}`, want: `{type: string, enum: [a]}`},
	"exclusive bound":  {schema: `{type: number, exclusiveMinimum: 0}`, want: `{type: number, minimum: 0, exclusiveMinimum: true}`},
	"nullable":         {schema: `{type: [string, "null"]}`, want: `{type: string, nullable: true}`},
	"schema or null":   {schema: `{anyOf: [{type: string, maxLength: 3}, {type: "null"}]}`, want: `{type: string, maxLength: 3, nullable: true}`},
	"int or string":    {schema: `{oneOf: [{type: string}, {type: integer}]}`, want: `{x-kubernetes-int-or-string: true}`},
	"anything":         {schema: `true`, want: `{` + open + `}`},
	"open object":      {schema: `{properties: {a: {type: string}}}`, want: `{type: object, properties: {a: {type: string}}, ` + open + `}`},
	"closed object":    {schema: `{properties: {a: {type: string}}, additionalProperties: false}`, want: `{type: object, properties: {a: {type: string}}}`},
	"map":              {schema: `{additionalProperties: {type: string}}`, want: `{type: object, additionalProperties: {type: string}}`},
	"bare list":        {schema: `{type: array}`, want: `{type: array, items: {` + open + `}}`},
	"set":              {schema: `{items: {type: string}, uniqueItems: true}`, want: `{type: array, items: {type: string}, x-kubernetes-list-type: set}`},
	"reference":        {schema: `{$ref: "#/$defs/port", description: Mine.}`, want: `{type: integer, maximum: 65535, description: Mine.}`},
	"escaped pointer":  {schema: `{$ref: "#/$defs/a~1b%20c"}`, want: `{type: integer, maximum: 65535, description: A port.}`},
	"CEL rule":         {schema: `{type: integer, x-kubernetes-validations: [{rule: self > 1}]}`, want: `{type: integer, x-kubernetes-validations: [{rule: self > 1}]}`},
	"default supplied": {schema: `{type: object, required: [preset, other]}`, want: `{type: object, required: [other], ` + open + `}`},
	"allOf": {
		schema: `{allOf: [{properties: {a: {type: string}}, required: [a]}, {properties: {a: {maxLength: 2}, b: {type: boolean}}, required: [b]}]}`,
		want:   `{type: object, required: [a, b], properties: {a: {type: string, maxLength: 2}, b: {type: boolean}}, ` + open + `}`,
	},

	"default":        {`{type: string, default: a}`, `{type: string}`, "spec: `default` is not copied (1 in all)"},
	"two types":      {`{type: [boolean, string]}`, `{` + open + `}`, "spec.x: a choice of boolean or string"},
	"real choice":    {`{oneOf: [{required: [a]}, {required: [b]}]}`, `{` + open + `}`, "spec.x: `oneOf` cannot"},
	"look-ahead":     {`{type: string, pattern: "^(?!a)"}`, `{type: string}`, "spec.x: `pattern` cannot"},
	"tuple":          {`{items: [{type: string}]}`, `{type: array, items: {` + open + `}}`, "spec.x: `items` cannot"},
	"unique objects": {`{type: array, uniqueItems: true}`, `{type: array, items: {` + open + `}}`, "spec.x: `uniqueItems` cannot"},
	"key patterns":   {`{patternProperties: {"^a": true}, additionalProperties: false}`, `{type: object, ` + open + `}`, "spec.x: `patternProperties` cannot"},
	"fields and map": {`{properties: {a: true}, additionalProperties: {type: string}}`, `{type: object, properties: {a: {` + open + `}}, ` + open + `}`, "spec.x: `additionalProperties` cannot"},
	"conflict":       {`{$ref: "#/$defs/port", maximum: 9}`, `{type: integer, maximum: 9, description: A port.}`, "spec.x: a second `maximum`"},
	"recursion":      {`{$ref: "#/$defs/tree"}`, `{type: object, properties: {child: {` + open + `}}}`, "spec.x.child: $ref #/$defs/tree contains itself"},
	"loop":           {`{$ref: "#/$defs/loop"}`, `{` + open + `}`, "spec.x: $ref #/$defs/loop contains itself"},
	"other file":     {`{$ref: "common.json#/a"}`, `{` + open + `}`, "spec.x: $ref common.json#/a points to nothing in this file"},
	"never":          {`false`, `{` + open + `}`, "spec.x: the schema false"},
}

func schemaWith(t testing.TB, field string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(field))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Appendf(nil, `{"$defs": %s, "properties": {"x": %s}}`, definitions, data)
}

func thing(spec props) Kind {
	return Kind{Group: "example.com", Version: "v1", Kind: "Thing", Plural: "things", Spec: spec}
}

func TestSpecSchema(t *testing.T) {
	defaults := map[string]any{"x": map[string]any{"preset": false}}
	for name, c := range translations {
		t.Run(name, func(t *testing.T) {
			spec, notes, err := SpecSchema(Values{Schema: schemaWith(t, c.schema), Defaults: defaults})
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
	spec, notes, err := SpecSchema(Values{Schema: schemaWith(t, `{type: string, default: a}`), StoreDefaults: true})
	if got := spec.Properties["x"].Default; err != nil || notes != nil || got == nil || string(got.Raw) != `"a"` {
		t.Errorf("got default %s, notes %q, error %v", got, notes, err)
	}
}

func TestSpecSchemaErrors(t *testing.T) {
	var levels []string
	for i := range 40 {
		levels = append(levels, fmt.Sprintf(`"%d": {"allOf": [{"$ref": "#/$defs/%[2]d"}, {"$ref": "#/$defs/%[2]d"}]}`, i, i+1))
	}
	for schema, want := range map[string]string{
		`{"type": `:         "unexpected end",
		`{"type": "array"}`: "does not describe an object",
		`{"$ref": "#/$defs/0", "$defs": {` + strings.Join(levels, ",") + `}}`: "more than 50000 fields",
	} {
		if _, _, err := SpecSchema(Values{Schema: []byte(schema)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func FuzzSpecSchema(f *testing.F) {
	for _, c := range translations {
		f.Add(schemaWith(f, c.schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		spec, _, err := SpecSchema(Values{Schema: schema})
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
