package crd

import (
	"io"
	"log"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// testChart is a chart with at most one subchart, which is named sub. Each field is YAML.
type testChart struct {
	schema, defaults       string
	subSchema, subDefaults string
	// dependency is the subchart's entry in Chart.yaml. Without it there is no subchart.
	dependency string
}

func (f testChart) load(t *testing.T) *helmchart.Chart {
	t.Helper()
	var files []*loader.BufferedFile
	add := func(name, text string) {
		if text != "" {
			files = append(files, &loader.BufferedFile{Name: name, Data: toJSON(t, text)})
		}
	}
	add("Chart.yaml", "{apiVersion: v2, name: thing, version: 1.0.0, dependencies: ["+f.dependency+"]}")
	add("values.schema.json", f.schema)
	add("values.yaml", f.defaults)
	if f.dependency != "" {
		add("charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}")
		add("charts/sub/values.schema.json", f.subSchema)
		add("charts/sub/values.yaml", f.subDefaults)
	}
	chart, err := loader.LoadFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	return chart
}

// helmVerdict takes values through the steps by which `helm install` validates them.
func (f testChart) helmVerdict(t *testing.T, values map[string]any) error {
	t.Helper()
	chart := f.load(t)
	if err := chartutil.ProcessDependenciesWithMerge(chart, values); err != nil {
		return err
	}
	_, err := chartutil.ToRenderValues(chart, values, chartutil.ReleaseOptions{}, nil)
	return err
}

// silenceHelm discards the warning that Helm logs for each table that meets a scalar.
func silenceHelm(t *testing.T) {
	log.SetOutput(io.Discard)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
}

func (f testChart) validator(t *testing.T) *Validator {
	t.Helper()
	spec, _, err := SpecSchema(f.load(t), false)
	if err != nil {
		t.Fatalf("%+v: %v", f, err)
	}
	def := Define(thing(spec))
	if err := Check(t.Context(), def); err != nil {
		t.Fatalf("%+v: the CRD is invalid: %v", f, err)
	}
	validator, err := NewValidator(def, "v1")
	if err != nil {
		t.Fatal(err)
	}
	return validator
}

// crdVerdict returns why the API server would refuse values, and how it would change them.
func crdVerdict(t *testing.T, validator *Validator, values map[string]any) (change string, refusal error) {
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": runtime.DeepCopyJSON(values)}}
	obj.SetName("a")
	refusal = validator.Admit(t.Context(), obj).ToAggregate()
	return cmp.Diff(any(values), obj.Object["spec"]), refusal
}

// decode reads JSON as the API server does, to which 1 is an integer and 1.0 is not.
func decode(t *testing.T, data []byte) (values map[string]any) {
	t.Helper()
	if err := utiljson.Unmarshal(data, &values); err != nil {
		t.Fatal(err)
	}
	return values
}

const (
	draft4 = `$schema: "http://json-schema.org/draft-04/schema#", `
	draft7 = `$schema: "http://json-schema.org/draft-07/schema#", `
	subDep = "{name: sub, version: 1.0.0}"
)

func schemaOfX(schema string) string { return "{properties: {x: " + schema + "}}" }

// Helm and the CRD must both take each of accepted, and both refuse each of refused.
var agreements = map[string]struct {
	testChart
	accepted, refused []string
}{
	"a null removes a default": {
		testChart{schema: schemaOfX(`{type: object, properties: {user: {type: integer}}}`), defaults: `x: {user: 1001}`},
		[]string{`x: {user: null}`, `x: null`}, []string{`x: {user: root}`},
	},
	"a null removes the default of an enum": {
		testChart{schema: schemaOfX(`{enum: [a, b]}`), defaults: `x: a`},
		[]string{`x: null`, `x: b`}, []string{`x: c`},
	},
	"an enum lists null": {
		testChart{schema: schemaOfX(`{type: [string, "null"], enum: [a, null]}`)},
		[]string{`x: null`, `x: a`}, []string{`x: c`},
	},
	"an enum lacks null": {testChart{schema: schemaOfX(`{enum: [a]}`)}, []string{`x: a`}, []string{`x: null`}},
	"an enum of objects is met after merging": {
		testChart{schema: schemaOfX(`{enum: [{a: 1, b: 2}]}`), defaults: `x: {a: 1}`},
		[]string{`x: {b: 2}`}, []string{`x: 1`},
	},
	"nulls in maps and lists": {
		testChart{schema: `{properties: {m: {type: object, additionalProperties: {type: string}}, any: {type: array}, l: {type: array, items: {type: string}}}}`, defaults: `m: {a: b}`},
		[]string{`m: {a: null}`, `any: [null, {a: null}]`}, []string{`l: [null]`, `m: {a: 1}`},
	},
	"a format is not asserted in later drafts": {
		testChart{schema: `{properties: {host: {type: string, format: hostname}, id: {type: string, format: uuid}, size: {type: integer, format: int32}}}`},
		[]string{`host: ""`, `id: none`, `size: 5000000000`}, []string{`host: 1`},
	},
	"formats that Kubernetes reads differently": {
		testChart{schema: `{` + draft7 + `properties: {wait: {type: string, format: duration}, data: {type: string, format: byte}, at: {type: string, format: date-time},
		  day: {type: string, format: date}, id: {type: string, format: uuid}, ip: {type: string, format: ipv6}, any: {format: date}}}`},
		[]string{`wait: PT1M`, `data: "?"`, `at: "2016-12-31T23:59:60Z"`, `day: "2024-02-29"`, `id: 123E4567-e89b-12d3-a456-426614174000`, `ip: "::ffff:1.2.3.4"`, `any: 1`},
		[]string{`day: "2023-02-29"`, `id: none`, `ip: "1::2::3"`},
	},
	"defaults satisfy required": {
		testChart{schema: `{required: [a, b, c, d], properties: {c: {type: string}, d: {type: string}}}`, defaults: `{a: false, b: null, c: null}`},
		[]string{`{c: s, d: s}`}, []string{`c: s`, `d: s`, `{c: s, d: null}`},
	},
	"defaults satisfy required in a map": {
		testChart{schema: schemaOfX(`{type: object, additionalProperties: {type: object, required: [port, name]}}`), defaults: `x: {web: {port: 80}}`},
		[]string{`x: {web: {name: a}}`}, []string{`x: {web: {port: 1}}`},
	},
	"defaults do not reach into a list": {
		testChart{schema: schemaOfX(`{type: array, items: {type: object, required: [port]}}`), defaults: `x: [{port: 80}]`},
		[]string{`x: [{port: 1}]`}, []string{`x: [{}]`},
	},
	"fields are counted after merging": {
		testChart{schema: schemaOfX(`{type: object, minProperties: 2, maxProperties: 2}`), defaults: `x: {a: 1}`},
		[]string{`x: {b: 1}`, `x: {a: null, b: 1, c: 1}`}, []string{`x: {}`, `x: {b: 1, c: 1, d: 1, e: 1}`},
	},
	"a null removes what a closed object forbids": {
		testChart{schema: `{additionalProperties: false, properties: {a: true, never: false}}`, defaults: `{old: 1, never: 1}`},
		[]string{`{old: null, never: null, a: {b: 1}}`}, []string{`{old: null, never: null, typo: 1}`, `{old: null, never: 2}`},
	},
	"keywords imply no type": {
		testChart{schema: `{properties: {o: {properties: {a: {type: string}}, additionalProperties: false}, l: {items: {type: string}}}}`},
		[]string{`{o: text, l: 1}`, `{o: [{b: 1}], l: {b: 1}}`}, []string{`o: {a: 1}`, `l: [1]`},
	},
	"one of several types": {
		testChart{schema: schemaOfX(`{type: [object, string], maxLength: 2, properties: {a: {type: string}}}`)},
		[]string{`x: ab`, `x: {a: s, b: 1}`}, []string{`x: abc`, `x: {a: 1}`},
	},
	"list types mean nothing to Helm": {
		testChart{schema: schemaOfX(`{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, properties: {name: {type: string}}}}`)},
		[]string{`x: [{name: A}, {name: A}, {}]`}, []string{`x: [{name: 1}]`},
	},
	"integers written as 1.0": {
		testChart{schema: `{properties: {x: {type: integer, enum: [1, 2]}, port: {type: [integer, string]}}}`},
		[]string{`{"x": 1.0, "port": 80.0}`}, []string{`x: 3`, `port: 1.5`},
	},
	"limits with fractions": {
		testChart{schema: `{properties: {i: {type: integer, minimum: 0.5, maximum: 9223372036854775807, multipleOf: 0.5}, f: {type: number, exclusiveMaximum: 1.5, multipleOf: 0.1}}}`},
		[]string{`i: 1`, `f: 1`, `f: 0.3`}, []string{`i: 0`, `f: 2`},
	},
	"patterns": {
		testChart{schema: schemaOfX(`{type: [string, integer], pattern: "\\pL", allOf: [{pattern: "b$"}], maxLength: 2}`)},
		[]string{`x: éb`, `x: 12345`}, []string{`x: a`, `x: "1"`},
	},
	"draft 7 ignores what stands beside $ref": {
		testChart{schema: `{` + draft7 + `definitions: {s: {type: string}}, properties: {x: {$ref: "#/definitions/s", maxLength: 1}}}`},
		[]string{`x: long`}, []string{`x: 1`},
	},
	"draft 4 has no const": {
		testChart{schema: `{` + draft4 + `properties: {x: {const: a}, z: {type: integer, minimum: 1, exclusiveMinimum: true}}}`},
		[]string{`x: b`, `z: 2`}, []string{`z: 1`},
	},
	"a reference is relative to $id": {
		testChart{schema: `{$defs: {v: {type: string}}, properties: {x: {$id: "urn:example:inner", $defs: {v: {type: integer}}, $ref: "#/$defs/v"}}}`},
		[]string{`x: 1`}, []string{`x: a`},
	},
	"a subchart's defaults under an alias": {
		testChart{
			schema:     `{required: [db], properties: {db: {type: object, required: [port, global], properties: {port: {enum: [1]}}}}}`,
			dependency: `{name: sub, version: 1.0.0, alias: db}`, subDefaults: `port: 1`,
		},
		[]string{`{}`, `db: {}`}, []string{`db: {port: 2}`},
	},
	"imported defaults": {
		testChart{schema: `{required: [port, own]}`, dependency: `{name: sub, version: 1.0.0, import-values: [data]}`, subDefaults: `exports: {data: {port: 1}}`},
		[]string{`own: 1`}, []string{`port: 1`},
	},
	"a subchart's schema": {
		testChart{dependency: subDep, subSchema: `{additionalProperties: false, properties: {global: true, port: {type: integer}}}`, subDefaults: `port: 1`},
		[]string{`sub: {port: null}`, `sub: {global: {a: 1}}`}, []string{`sub: {port: a}`, `sub: {prot: 1}`},
	},
	"a disabled subchart's schema": {
		testChart{dependency: `{name: sub, version: 1.0.0, condition: sub.enabled}`, subSchema: `{required: [key], properties: {port: {type: integer}}}`},
		[]string{`sub: {enabled: false, port: a}`}, nil,
	},
	"the parent's globals reach a subchart": {
		testChart{
			schema:     `{properties: {global: {type: object, properties: {zone: {type: string}}}}}`,
			dependency: subDep, subSchema: `{properties: {global: {required: [zone], properties: {zone: {type: string}}}}}`,
		},
		[]string{`{global: {zone: a}, sub: {global: {}}}`, `{global: {zone: a}, sub: {global: {zone: 1}}}`}, []string{`global: {zone: 1}`},
	},
	"a subchart's deep globals reach the parent": {
		testChart{schema: `{properties: {global: {properties: {a: {properties: {b: {required: [c]}}}}}}}`, dependency: subDep},
		[]string{`{global: {a: {b: {}}}, sub: {global: {a: {b: {c: 1}}}}}`}, nil,
	},
}

func TestCRDAgreesWithHelm(t *testing.T) {
	silenceHelm(t)
	for name, c := range agreements {
		t.Run(name, func(t *testing.T) {
			validator := c.validator(t)
			for i, text := range append(c.accepted, c.refused...) {
				data := []byte(text)
				if text[0] != '{' || text[1] != '"' {
					data = toJSON(t, text) // Only JSON keeps the fraction of 1.0.
				}
				values, want := decode(t, data), i < len(c.accepted)
				if err := c.helmVerdict(t, values); (err == nil) != want {
					t.Errorf("%s: the case is wrong about Helm, which says: %v", text, err)
				}
				change, refusal := crdVerdict(t, validator, values)
				if (refusal == nil) != want || want && change != "" {
					t.Errorf("%s: want accepted: %t, got refusal %v and change %q", text, want, refusal, change)
				}
			}
		})
	}
}
