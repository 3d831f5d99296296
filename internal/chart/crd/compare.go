package crd

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
)

// onlyGrows reports whether after is before with further optional fields and other
// descriptions, which can harm no object. False means only that objects must be checked.
func onlyGrows(before, after props) bool {
	for name, field := range before.Properties {
		if next, ok := after.Properties[name]; !ok || !onlyGrows(field, next) {
			return false
		}
	}
	// A field that was stored as unknown may not fit the schema that it now gets.
	if isOpen(before) && len(after.Properties) > len(before.Properties) {
		return false
	}
	if inner, next := elementOf(before), elementOf(after); inner != nil && next != nil {
		if !onlyGrows(*inner, *next) {
			return false
		}
		before.Items, before.AdditionalProperties, after.Items, after.AdditionalProperties = nil, nil, nil, nil
	}
	before.Properties, before.Description, after.Properties, after.Description = nil, "", nil, ""
	return equality.Semantic.DeepEqual(before, after)
}

// missingFields returns the paths of the fields that want describes and have would prune.
func missingFields(path string, want, have props) []string {
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(want.Properties)) {
		child := path + "." + name
		if child == ".metadata" {
			continue // It is never pruned, whatever the schema says.
		}
		if field, ok := have.Properties[name]; ok {
			missing = append(missing, missingFields(child, want.Properties[name], field)...)
		} else if !isOpen(have) {
			missing = append(missing, child)
		}
	}
	if wanted, had := elementOf(want), elementOf(have); wanted != nil && had != nil {
		missing = append(missing, missingFields(path+"[*]", *wanted, *had)...)
	}
	return missing
}

// elementOf returns the schema of a list's items or a map's values, or nil.
func elementOf(p props) *props {
	switch {
	case p.Items != nil:
		return p.Items.Schema
	case p.AdditionalProperties != nil:
		return p.AdditionalProperties.Schema
	}
	return nil
}

func isOpen(p props) bool { return p.XPreserveUnknownFields != nil && *p.XPreserveUnknownFields }
