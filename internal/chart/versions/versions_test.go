package versions_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/valuepath"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/versions"
)

// specs holds the schema of each version, as it might be written by hand. The mapping says nothing of tls.policy and ports[].name, which v1 lacks.
var specs = map[string]string{
	"v2": `{type: object, properties: {image: {type: object, properties: {name: {type: string}, pull: {type: string}}}, memory: {type: string}, replicas: {type: string},
		scaling: {type: object, properties: {min: {type: integer}, max: {type: integer}}}, tls: {type: object, properties: {secret: {type: string}, policy: {type: string}}},
		ports: {type: array, items: {type: object, properties: {port: {type: integer}, name: {type: string}}}}, extra: {x-kubernetes-preserve-unknown-fields: true}}}`,
	"v1": `{type: object, properties: {image: {type: string}, memoryMi: {type: integer, default: 128}, replicas: {type: integer, nullable: true}, legacy: {type: boolean},
		tls: {type: object, properties: {secret: {type: string}}},
		ports: {type: array, items: {type: object, properties: {port: {type: integer}}}}, extra: {x-kubernetes-preserve-unknown-fields: true}}}`,
	"v0": `{type: object, x-kubernetes-preserve-unknown-fields: true}`,
}

// converter is a kind whose conversions are pruned afterwards, as the API server's are, by its own code.
type converter struct {
	*testing.T
	kind       versions.Kind
	schemas    map[string]apiextensionsv1.JSONSchemaProps
	validators map[string]*crd.Validator
}

func newConverter(t *testing.T) converter {
	c := converter{T: t, schemas: map[string]apiextensionsv1.JSONSchemaProps{}, validators: map[string]*crd.Validator{}}
	compile := func(text string) *expression.Expression {
		compiled, err := expression.Compile(text, expression.Any, versions.Variable)
		c.must(err)
		return compiled
	}
	type path = valuepath.Path
	c.kind = versions.Kind{Chart: schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Site"}, Older: []versions.Older{
		{Name: "v1", Fields: []versions.Field{
			{From: path{"replicas"}, To: path{"scaling", "min"}}, {From: path{"image"}, To: path{"image", "name"}}, {From: path{"legacy"}},
			{From: path{"memoryMi"}, To: path{"memory"}, Up: compile("string(self) + 'Mi'"), Down: compile("int(self.replace('Mi', ''))")},
		}},
		{Name: "v0", Fields: []versions.Field{
			{From: path{"min", "max"}, To: path{"scaling", "max"}, Up: compile("int(self) / 2"), Down: compile("self * 2")}, {From: path{"tls"}, To: path{"extra"}}, {From: path{"extra"}, To: path{"tls"}},
		}},
	}}
	for version, text := range specs {
		var spec apiextensionsv1.JSONSchemaProps
		c.must(yaml.UnmarshalStrict([]byte(text), &spec))
		validator, err := crd.NewValidator(crd.Define(crd.Kind{Version: version, Spec: spec}), version)
		c.must(err)
		c.schemas[version], c.validators[version] = spec, validator
	}
	return c
}

func (c converter) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c converter) object(version, spec string) *unstructured.Unstructured {
	c.Helper()
	obj := &unstructured.Unstructured{}
	c.must(yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: example.com/%s, kind: Site, metadata: {name: a}, spec: %s}", version, spec), obj))
	return obj
}

func specOf(obj *unstructured.Unstructured) map[string]any {
	return obj.Object["spec"].(map[string]any)
}

// to returns a converted copy, which has been through JSON.
func (c converter) to(version string, obj *unstructured.Unstructured) *unstructured.Unstructured {
	c.Helper()
	obj = obj.DeepCopy()
	c.must(c.kind.Convert(c.Context(), obj, version, func(_ context.Context, gvk schema.GroupVersionKind) (versions.Schema, error) {
		return c.validators[gvk.Version], nil
	}))
	c.must(apivalidation.ValidateAnnotationsSize(obj.GetAnnotations()))
	encoded, err := obj.MarshalJSON()
	c.must(err)
	c.must(obj.UnmarshalJSON(encoded))
	c.validators[version].PruneSpec(specOf(obj))
	return obj
}

func failureOf(obj *unstructured.Unstructured) string {
	return versions.Failure(obj.GetAnnotations(), func() map[string]any { return specOf(obj) })
}

// generate returns a value that a schema accepts. Where that is open, it uses the names that mean something in some version.
func generate(r *rand.Rand, schema apiextensionsv1.JSONSchemaProps, depth int) any {
	kind := schema.Type
	if kind == "" {
		kind = []string{"object", "object", "array", "string", "integer", "boolean", "number", "null"}[max(r.IntN(8), min(depth, 3))]
	}
	switch {
	case kind == "null" || schema.Nullable && r.IntN(4) == 0:
		return nil
	case kind == "string":
		return []string{"", "64Mi", "007Mi", "1Gi", "Mi", "7", "<é&\n>"}[r.IntN(7)]
	case kind == "integer":
		return []int64{0, 1, 7, -3, 1<<62 + 1}[r.IntN(5)]
	case kind == "number":
		return 0.5
	case kind == "boolean":
		return r.IntN(2) == 0
	case kind == "array":
		items := make([]any, r.IntN(3))
		for i := range items {
			var item apiextensionsv1.JSONSchemaProps
			if schema.Items != nil {
				item = *schema.Items.Schema
			}
			items[i] = generate(r, item, depth+1)
		}
		return items
	}
	table := map[string]any{}
	for name := range strings.FieldsSeq("extra image legacy max memory memoryMi min name policy port ports pull replicas scaling secret tls") {
		if field, isKnown := schema.Properties[name]; isKnown && r.IntN(3) > 0 || schema.Properties == nil && r.IntN(4) == 0 {
			table[name] = generate(r, field, depth+1)
		}
	}
	return table
}

func TestRoundTripLosesNothing(t *testing.T) {
	c, names := newConverter(t), []string{"v0", "v1", "v2"}
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		start := names[r.IntN(3)]
		original := c.object(start, "{}")
		original.Object["spec"] = generate(r, c.schemas[start], 0)
		c.validators[start].PruneSpec(specOf(original))
		obj, way := original, []string{names[r.IntN(3)], names[r.IntN(3)], names[r.IntN(3)]}[r.IntN(3):]
		for _, version := range append(way, start) {
			obj = c.to(version, obj)
		}
		if diff := cmp.Diff(specOf(original), specOf(obj)); diff != "" {
			t.Fatalf("seed %d, from %s by way of %s:\n%s\n%s", seed, start, way, diff, original.Object)
		}
		if len(way) == 1 && (start == "v2" || way[0] == "v2") && !cmp.Equal(original, obj) {
			t.Fatalf("seed %d, from %s by way of %s: the annotations are %v", seed, start, way, obj.GetAnnotations())
		}
	}
}

func TestEditInTheOlderVersion(t *testing.T) {
	c := newConverter(t)
	for name, e := range map[string]struct{ stored, shown, edited, want string }{
		"a moved field":                  {"{scaling: {min: 2, max: 5}}", "{replicas: 2}", "{replicas: 3}", "{scaling: {min: 3, max: 5}}"},
		"a moved field is removed":       {"{scaling: {min: 2, max: 5}}", "{replicas: 2}", "{}", "{scaling: {max: 5}}"},
		"a moved field is added":         {"{scaling: {max: 5}}", "{}", "{replicas: 1}", "{scaling: {min: 1, max: 5}}"},
		"a name that has a new meaning":  {"{replicas: auto}", "{}", "{replicas: 1}", "{replicas: auto, scaling: {min: 1}}"},
		"beside a rewritten field":       {"{memory: 007Mi}", "{memoryMi: 7}", "{memoryMi: 7, image: a}", "{memory: 007Mi, image: {name: a}}"},
		"a rewritten field":              {"{memory: 007Mi}", "{memoryMi: 7}", "{memoryMi: 8}", "{memory: 8Mi}"},
		"one that could not be shown":    {"{memory: 1Gi}", "{}", "{memoryMi: 8}", "{memory: 8Mi}"},
		"a default is no edit of that":   {"{memory: 1Gi}", "{}", "{memoryMi: 128}", "{memory: 1Gi}"},
		"a table is deleted":             {"{tls: {secret: a, policy: strict}}", "{tls: {secret: a}}", "{}", "{}"},
		"a table is edited":              {"{tls: {secret: a, policy: strict}}", "{tls: {secret: a}}", "{tls: {secret: b}}", "{tls: {secret: b, policy: strict}}"},
		"a list is reordered, and grows": {"{ports: [{port: 1, name: a}, {port: 2, name: b}]}", "{ports: [{port: 1}, {port: 2}]}", "{ports: [{port: 3}, {port: 2}]}", "{ports: [{port: 3}, {port: 2, name: b}]}"},
	} {
		shown := c.to("v1", c.object("v2", e.stored))
		if diff := cmp.Diff(specOf(c.object("v1", e.shown)), specOf(shown)); diff != "" {
			t.Errorf("%s, as v1:\n%s", name, diff)
		}
		shown.Object["spec"] = specOf(c.object("v1", e.edited))
		if diff := cmp.Diff(specOf(c.object("v2", e.want)), specOf(c.to("v2", shown))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestWhatCannotBeConvertedIsToldAndFailsNothing(t *testing.T) {
	c := newConverter(t)
	odd := c.to("v2", c.object("v0", "{min: {max: many}}"))
	if got := failureOf(odd); !strings.Contains(got, "v0's spec.min.max cannot become spec.scaling.max: type conversion error") {
		t.Errorf("the failure is %q", got)
	}
	if odd.Object["spec"] = specOf(c.object("v2", "{scaling: {max: 1}}")); failureOf(odd) != "" {
		t.Errorf("with the field set, the failure is %q", failureOf(odd))
	}

	huge := c.object("v2", "{tls: {policy: "+strings.Repeat("a", apivalidation.TotalAnnotationSizeLimitB)+"}}")
	if got := failureOf(c.to("v2", c.to("v1", c.to("v2", c.to("v1", huge))))); !strings.Contains(got, "did not fit") {
		t.Errorf("after writes that lost a field, the failure is %q", got)
	}

	// Someone rewrites the annotation in which v1 keeps v2's field extra.
	c.kind.Older[0].Fields = append(c.kind.Older[0].Fields, versions.Field{To: valuepath.Path{"extra"}})
	for _, forgery := range [][2]string{{"{", "["}, {`"was":7`, `"within":7`}, {`"was":7`, `"within":-1`}, {":7", ":" + strings.Repeat("[", 9990) + strings.Repeat("]", 9990)}} {
		obj := c.to("v1", c.object("v2", "{image: {name: a}, extra: 7}"))
		annotations := obj.GetAnnotations()
		for name, text := range annotations {
			annotations[name] = strings.ReplaceAll(text, forgery[0], forgery[1])
		}
		obj.SetAnnotations(annotations)
		if got, _ := json.Marshal(specOf(c.to("v2", obj))); len(annotations) != 1 || string(got) != `{"image":{"name":"a"}}` {
			t.Errorf("with the annotations %.200q, the spec is %.200s", annotations, got)
		}
	}
}

func TestAVersionThatIsNoLongerServedIsStillConverted(t *testing.T) {
	c := newConverter(t)
	for unpublished, wantError := range map[string]error{"v1": nil, "v2": versions.ErrUnpublished} {
		err := c.kind.Convert(t.Context(), c.object("v2", "{}"), "v1", func(_ context.Context, gvk schema.GroupVersionKind) (versions.Schema, error) {
			if gvk.Version == unpublished {
				return nil, versions.ErrUnpublished
			}
			return versions.Open{}, nil
		})
		if !errors.Is(err, wantError) {
			t.Errorf("without the schema of %s, the error is %v", unpublished, err)
		}
	}
}
