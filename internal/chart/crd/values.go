package crd

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// References can multiply a small schema without end. No CRD this large fits into etcd.
const maxFields = 50_000

// Values is what a chart says about its values.
type Values struct {
	// Schema is values.schema.json, or nil.
	Schema []byte
	// Defaults is values.yaml. Helm validates after merging it, so a field that it sets is never required of a user.
	Defaults map[string]any
	// StoreDefaults copies the schema's `default` keywords, so that the API server writes them into each resource.
	StoreDefaults bool
}

// SpecSchema translates a chart's JSON Schema into the structural schema of a spec. What a CRD
// cannot express is left open, for Helm to check when it renders, and is named in a note.
func SpecSchema(values Values) (spec apiextensionsv1.JSONSchemaProps, notes []string, err error) {
	if values.Schema == nil {
		return props{Type: "object", XPreserveUnknownFields: new(true)}, nil, nil
	}
	t := &translator{storeDefaults: values.StoreDefaults}
	if err := json.Unmarshal(values.Schema, &t.document); err != nil {
		return props{}, nil, err
	}
	spec = t.translate(place{path: "spec", defaults: values.Defaults}, keywords{"allOf": []any{t.document, keywords{"type": "object"}}})
	if t.fields > maxFields {
		return props{}, nil, fmt.Errorf("with its references resolved, the schema has more than %d fields", maxFields)
	}
	if spec.Type != "object" {
		return props{}, nil, errors.New("the schema does not describe an object")
	}
	if t.defaultsLeft > 0 {
		t.note(place{path: "spec"}, "`default` is not copied (%d in all), since it would be stored in each resource and outlive the chart's", t.defaultsLeft)
	}
	return spec, t.notes, nil
}

// keywords is one JSON Schema. Translation removes each keyword that it has dealt with, and reports the rest.
type keywords = map[string]any

type translator struct {
	document             any
	storeDefaults        bool
	notes                []string
	fields, defaultsLeft int
}

// place is where a schema applies.
type place struct {
	path     string
	defaults any
	// refs are the references being resolved on the way here.
	refs []string
}

func (p place) field(name string) place {
	defaults, _ := p.defaults.(map[string]any)
	return place{p.path + "." + name, defaults[name], p.refs}
}

func (p place) element() place { return place{path: p.path + "[*]", refs: p.refs} }

func (t *translator) note(at place, format string, args ...any) {
	t.notes = append(t.notes, at.path+": "+fmt.Sprintf(format, args...))
}

var (
	// A CRD has these with the same meaning.
	sharedKeywords = []string{
		"description", "title", "enum", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "nullable",
		"x-kubernetes-validations", "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type",
	}
	// These say nothing about which values are valid.
	idleKeywords = []string{"$schema", "$id", "id", "$anchor", "$comment", "$defs", "definitions", "examples", "deprecated", "readOnly", "writeOnly"}
)

func (t *translator) translate(at place, schema any) props {
	var out props
	if t.fields++; t.fields > maxFields {
		return out
	}
	k, refs := t.flatten(at, schema)
	at.refs = slices.Concat(at.refs, refs)
	modernise(k)

	t.setType(at, k, &out)
	switch out.Type {
	case "object":
		t.setFields(at, k, &out)
	case "array":
		t.setItems(at, k, &out)
	}
	if _, ok := k["default"]; ok && !t.storeDefaults {
		t.defaultsLeft++
		delete(k, "default")
	}
	for _, name := range slices.Sorted(maps.Keys(k)) {
		copied := (name == "default" || slices.Contains(sharedKeywords, name)) && copyKeyword(name, k[name], &out)
		if !copied && !slices.Contains(idleKeywords, name) {
			t.note(at, "`%s` cannot be expressed, and is left to Helm", name)
		}
	}
	return out
}

// modernise respells the keywords that a CRD has only in OpenAPI's older form.
func modernise(k keywords) {
	if value, ok := k["const"]; ok {
		k["enum"] = []any{value}
		delete(k, "const")
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if limit, ok := k[exclusive].(float64); ok && k[bound] == nil {
			k[bound], k[exclusive] = limit, true
		}
	}
}

func copyKeyword(name string, value any, out *props) bool {
	if pattern, ok := value.(string); ok && name == "pattern" {
		if _, err := regexp.Compile(pattern); err != nil {
			return false
		}
	}
	data, err := json.Marshal(keywords{name: value})
	// A first try keeps a value of the wrong type from leaving half of itself in out.
	return err == nil && json.Unmarshal(data, &props{}) == nil && json.Unmarshal(data, out) == nil
}

func (t *translator) setType(at place, k keywords, out *props) {
	types := typesOf(k)
	delete(k, "type")
	if i := slices.Index(types, "null"); i >= 0 {
		out.Nullable, types = true, slices.Delete(types, i, i+1)
	}
	if slices.Contains(types, "number") {
		types = slices.DeleteFunc(types, func(name string) bool { return name == "integer" })
	}
	switch {
	case len(types) == 1:
		out.Type = types[0]
	case slices.Equal(types, []string{"integer", "string"}):
		out.XIntOrString = true
	default:
		out.XPreserveUnknownFields = new(true)
		if len(types) > 1 {
			t.note(at, "a choice of %s cannot be expressed, so any type is accepted", strings.Join(types, " or "))
		}
	}
}

// typesOf returns the types that a schema states or plainly implies, sorted.
func typesOf(k keywords) []string {
	types := strs(k["type"])
	switch {
	case len(types) > 0:
		return slices.Compact(slices.Sorted(slices.Values(types)))
	case k["properties"] != nil || k["additionalProperties"] != nil:
		return []string{"object"}
	case k["items"] != nil:
		return []string{"array"}
	}
	if enum, _ := k["enum"].([]any); len(enum) > 0 && len(strs(enum)) == len(enum) {
		return []string{"string"}
	}
	return nil
}

func (t *translator) setFields(at place, k keywords, out *props) {
	fields, _ := k["properties"].(keywords)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if out.Properties == nil {
			out.Properties = properties{}
		}
		out.Properties[name] = t.translate(at.field(name), fields[name])
	}
	for _, name := range strs(k["required"]) {
		if at.field(name).defaults == nil && !slices.Contains(out.Required, name) {
			out.Required = append(out.Required, name)
		}
	}
	delete(k, "properties")
	delete(k, "required")

	// JSON Schema allows other fields unless it says no, and a CRD prunes them unless it says yes.
	others, _ := k["additionalProperties"].(keywords)
	_, patterned := k["patternProperties"]
	switch {
	case len(others) > 0 && (patterned || len(fields) > 0):
		out.XPreserveUnknownFields = new(true)
		return // The keyword stays, to be reported.
	case len(others) > 0:
		out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(t.translate(at.element(), others))}
	case patterned || k["additionalProperties"] != false:
		out.XPreserveUnknownFields = new(true)
	}
	delete(k, "additionalProperties")
}

func (t *translator) setItems(at place, k keywords, out *props) {
	items := props{XPreserveUnknownFields: new(true)}
	if schema, ok := k["items"].(keywords); ok && k["prefixItems"] == nil {
		items = t.translate(at.element(), schema)
		delete(k, "items")
	}
	out.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &items}

	scalar := items.Type != "" && items.Type != "object" && items.Type != "array" && !items.Nullable
	if k["uniqueItems"] == true && scalar {
		out.XListType = new("set")
	}
	if k["uniqueItems"] != true || scalar {
		delete(k, "uniqueItems")
	}
}

// strs returns a string, or the strings of a list.
func strs(value any) []string {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	var found []string
	for _, item := range list {
		if s, ok := item.(string); ok {
			found = append(found, s)
		}
	}
	return found
}
