package crd

import (
	"maps"
	"math"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// setFields describes what an object holds. JSON Schema allows other fields unless it says no,
// and a CRD prunes them unless it says yes.
func (t *translator) setFields(at place, parts schemas, out *props) {
	names, others := map[string]bool{}, schemas{}
	closed := false
	for _, part := range parts {
		for name := range part.Properties {
			names[name] = true
		}
		closed = closed || part.AdditionalProperties == false && len(part.PatternProperties) == 0
		if other := valueSchema(part); other != nil && len(t.source(other)) > 0 {
			others = append(others, other)
		}
	}
	t.setPresence(at, parts, out)

	// A CRD's object has either named fields or one schema for all its values.
	if len(others) > 0 && !closed {
		if len(names) == 0 && !at.isSubchart() {
			values := t.translate(at.anyField(), others)
			values.Nullable = true
			out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &values}
			return
		}
		t.leave(at, "additionalProperties")
	}
	if closed {
		// A null may remove a default that the schema does not allow.
		for _, name := range at.defaultKeys() {
			names[name] = true
		}
	} else {
		out.XPreserveUnknownFields = new(true)
	}
	for _, name := range at.subchartsWithSchemas() {
		names[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if out.Properties == nil {
			out.Properties = properties{}
		}
		field := t.translateField(at, parts, name)
		// The API server silently drops a null from a field that is not nullable. That is
		// right only where it then refuses the object for lacking the field.
		field.Nullable = field.Nullable || !slices.Contains(out.Required, name) || field.Default != nil
		out.Properties[name] = field
	}
}

func (t *translator) translateField(at place, parts schemas, name string) props {
	if at.isSubchart() && name == globalKey {
		return anything() // The parent's globals replace these before Helm validates them.
	}
	field, demands := at.field(name), fieldSchemas(parts, name)
	if sub := field.chart(); sub != nil {
		if sub.optional && len(sub.schemas) > 0 {
			t.note(field, "the subchart's schema holds only while it is enabled, and is left to Helm")
		} else {
			demands = append(demands, sub.schemas...)
		}
	}
	return t.translate(field, demands)
}

func fieldSchemas(parts schemas, name string) (found schemas) {
	for _, part := range parts {
		if field, ok := part.Properties[name]; ok {
			found = append(found, field)
		} else if other := valueSchema(part); other != nil {
			found = append(found, other)
		}
	}
	return found
}

// setPresence sets what is left of required, minProperties and maxProperties once defaults have done their part.
func (t *translator) setPresence(at place, parts schemas, out *props) {
	if at.isSharedGlobal() {
		return
	}
	supplied := len(at.defaultKeys())
	for _, part := range parts {
		for _, name := range part.Required {
			defaults := at.field(name).defaults
			given := slices.ContainsFunc(defaults, func(value any) bool { return value != nil }) ||
				len(defaults) > 0 && t.typesOfAll(fieldSchemas(parts, name))&nullType != 0
			if !given && !slices.Contains(out.Required, name) {
				out.Required = append(out.Required, name)
			}
		}
		if part.MinProperties != nil && *part.MinProperties > supplied {
			raise(&out.MinProperties, new(*part.MinProperties-supplied))
		}
		// Each default can be removed by a null, which the API server counts and Helm does not.
		if part.MaxProperties != nil {
			lower(&out.MaxProperties, new(min(*part.MaxProperties, math.MaxInt32)+supplied))
		}
	}
}

func (t *translator) setItems(at place, parts schemas, out *props) {
	var demands schemas
	for _, part := range parts {
		raise(&out.MinItems, part.MinItems)
		lower(&out.MaxItems, part.MaxItems)
		if items := itemSchema(part); items != nil {
			demands = append(demands, items)
		}
	}
	if out.Type == "array" || len(demands) > 0 {
		out.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(t.translate(at.item(), demands))}
	}
}

// valueSchema returns the schema of every field that has none by name, or nil. Beside key
// patterns there is none, since additionalProperties covers only the keys that match no pattern.
func valueSchema(s *jsonschema.Schema) *jsonschema.Schema {
	if values, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && len(s.PatternProperties) == 0 {
		return values
	}
	return nil
}

// itemSchema returns the schema of every item of a list, or nil.
func itemSchema(s *jsonschema.Schema) *jsonschema.Schema {
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		return items
	}
	if len(s.PrefixItems) > 0 {
		return nil
	}
	return s.Items2020
}

func isLeaf(s *jsonschema.Schema) bool {
	return len(s.Properties) == 0 && valueSchema(s) == nil && itemSchema(s) == nil
}
