package crd

import (
	"flag"
	"math/rand/v2"
	"testing"
)

var seeds = flag.Int("seeds", 200, "how many random charts TestCRDAcceptsWhatHelmAccepts tries")

// generator makes schemas and values from so few names and scalars that they often meet.
type generator struct{ *rand.Rand }

var (
	fieldNames = []string{"a", "b", "sub", "global"}
	scalars    = []any{nil, nil, true, 0, 1, 2, -1, 1.5, -0.5, "", "a", "ab", "2024-02-29"}
	limits     = []any{0, 1, 2, 0.5, 1.5, -1.5, 1e19}
	typeNames  = []any{"object", "object", "array", "string", "integer", "number", "boolean", "null"}
	drafts     = []string{"http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2019-09/schema", "https://json-schema.org/draft/2020-12/schema"}
)

func pick[T any](g generator, options []T) T { return options[g.IntN(len(options))] }

func (g generator) table(fill func() any) map[string]any {
	table := map[string]any{}
	for range g.IntN(4) {
		table[pick(g, fieldNames)] = fill()
	}
	return table
}

func (g generator) value(depth int) any {
	switch roll := g.IntN(10); {
	case depth > 0 && roll < 5:
		return g.table(func() any { return g.value(depth - 1) })
	case depth > 0 && roll == 5:
		return []any{g.value(depth - 1), g.value(depth - 1)}[:g.IntN(3)]
	}
	return pick(g, scalars)
}

// values keeps the subchart's values a table, since Helm refuses anything else before it looks at a schema.
func (g generator) values() map[string]any {
	values := g.table(func() any { return g.value(3) })
	if values["sub"] != nil {
		values["sub"] = g.table(func() any { return g.value(3) })
	}
	return values
}

func (g generator) schema(depth int) any {
	if depth == 0 {
		return pick(g, []any{true, true, false, map[string]any{"type": pick(g, typeNames)}, map[string]any{"$ref": "#/definitions/shared"}})
	}
	inner := func() any { return g.schema(depth - 1) }
	schema := map[string]any{}
	if g.IntN(2) == 0 {
		schema["properties"] = g.table(inner)
	}
	for range g.IntN(4) {
		name, value := g.keyword(inner)
		schema[name] = value
	}
	return schema
}

func (g generator) keyword(inner func() any) (string, any) {
	switch g.IntN(14) {
	case 0, 1:
		return "type", pick(g, typeNames)
	case 2:
		return "type", []any{pick(g, []any{"object", "integer", "array"}), pick(g, []any{"string", "null", "number"})}
	case 3:
		return "enum", []any{pick(g, scalars), "other", []any{g.value(1)}, map[string]any{"a": g.value(1)}}[:2+g.IntN(2)*g.IntN(3)]
	case 4:
		return "const", g.value(1)
	case 5:
		return "required", []any{pick(g, fieldNames)}
	case 6:
		return "additionalProperties", pick(g, []any{false, inner()})
	case 7:
		return pick(g, []string{"minProperties", "maxProperties", "minItems", "maxItems", "minLength", "maxLength"}), g.IntN(3)
	case 8:
		return pick(g, []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}), pick(g, limits)
	case 9:
		return pick(g, []string{"allOf", "anyOf", "oneOf", "prefixItems"}), []any{inner(), pick(g, []any{inner(), map[string]any{"type": "null"}})}
	case 10:
		return pick(g, []string{"items", "items", "not"}), inner()
	case 11:
		return "patternProperties", map[string]any{"^a": inner()}
	case 12:
		return "$ref", "#/definitions/shared"
	}
	simple := pick(g, [][2]any{{"format", "date"}, {"format", "hostname"}, {"pattern", "^a"}, {"multipleOf", 2}, {"multipleOf", 0.5}, {"uniqueItems", true}})
	return simple[0].(string), simple[1]
}

func (g generator) document() string {
	inner := func() any { return g.schema(1 + g.IntN(3)) }
	root := map[string]any{"$schema": pick(g, drafts), "definitions": map[string]any{"shared": g.schema(2)}}
	switch g.IntN(6) {
	case 0:
		root["additionalProperties"] = inner()
	case 1:
		root["properties"], root["additionalProperties"] = g.table(inner), false
	case 2:
		root["properties"], root["required"] = g.table(inner), []any{pick(g, fieldNames)}
	default:
		root["properties"] = g.table(inner)
	}
	return string(asJSON(root).Raw)
}

func (g generator) testChart() testChart {
	defaults := g.values()
	if defaults["sub"] == nil {
		delete(defaults, "sub") // Helm cannot install a chart whose values.yaml has a null for a subchart.
	}
	return testChart{
		schema: g.document(), defaults: string(asJSON(defaults).Raw),
		subSchema: pick(g, []string{"", g.document()}), subDefaults: string(asJSON(g.table(func() any { return g.value(3) })).Raw),
		dependency: pick(g, []string{
			"", "", "", subDep, subDep, "{name: sub, version: 1.0.0, condition: sub.a}",
			"{name: sub, version: 1.0.0, import-values: [{child: a, parent: b}]}",
		}),
	}
}

func TestCRDAcceptsWhatHelmAccepts(t *testing.T) {
	silenceHelm(t)
	var accepted, refused, caught int
	for seed := range uint64(*seeds) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		f := g.testChart()
		validator := f.validator(t)
		for range 15 {
			data := asJSON(g.values()).Raw
			values := decode(t, data)
			change, refusal := crdVerdict(t, validator, values)
			if f.helmVerdict(t, values) != nil {
				refused++
				if refusal != nil {
					caught++
				}
				continue
			}
			accepted++
			if refusal != nil || change != "" {
				t.Fatalf("seed %d: Helm accepts %s for %+v, but the CRD gives refusal %v and change %q", seed, data, f, refusal, change)
			}
		}
	}
	t.Logf("Helm accepted %d values and refused %d, of which the CRD refused %d", accepted, refused, caught)
	// Without these, a generator of nonsense or a CRD that checks nothing would pass.
	if accepted < refused/3 || caught < refused/5 {
		t.Error("too few values were accepted by Helm, or refused by the CRD")
	}
}
