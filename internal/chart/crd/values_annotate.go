package crd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const rulesKeyword = "x-kubernetes-validations"

// annotate copies the keywords that Helm does not act on, and notes those that only Helm can.
func (t *translator) annotate(at place, parts schemas, out *props) {
	for _, part := range parts {
		// The compiler drops what stands beside a $ref in the older drafts, so these come from the source.
		source := t.source(part)
		description, _ := source["description"].(string)
		title, _ := source["title"].(string)
		out.Description, out.Title = cmp.Or(out.Description, description), cmp.Or(out.Title, title)
		if source[rulesKeyword] != nil {
			t.addRules(at, source[rulesKeyword], out)
		}
		for _, keyword := range inexpressible(part) {
			t.leave(at, keyword)
		}
	}
	if i := slices.IndexFunc(parts, func(s *jsonschema.Schema) bool { return t.source(s)["default"] != nil }); i >= 0 {
		t.setDefault(at, parts, t.source(parts[i])["default"], out)
	}
}

func (t *translator) addRules(at place, source any, out *props) {
	var rules apiextensionsv1.ValidationRules
	switch err := json.Unmarshal(asJSON(source).Raw, &rules); {
	case err != nil:
		t.note(at, "`%s` is not a list of rules, and is ignored", rulesKeyword)
	case out.Type == "" && !out.XIntOrString:
		t.note(at, "`%s` needs a field of one type, and is ignored", rulesKeyword)
	default:
		out.XValidations = append(out.XValidations, rules...)
	}
}

func (t *translator) setDefault(at place, parts schemas, value any, out *props) {
	encoded := asJSON(value)
	switch {
	case !t.storeDefaults:
		t.defaultsLeft++
	case slices.ContainsFunc(at.defaults, func(given any) bool { return !bytes.Equal(asJSON(given).Raw, encoded.Raw) }):
		t.note(at, "`default` is not copied, since it would override a different one in values.yaml")
	case slices.ContainsFunc(parts, func(s *jsonschema.Schema) bool { return s.Validate(value) != nil }):
		t.note(at, "`default` is not copied, since the schema refuses it")
	default:
		out.Default = &encoded
	}
}

// inexpressible returns the keywords of a schema that have no safe counterpart in a CRD.
func inexpressible(s *jsonschema.Schema) []string {
	_, isTuple := s.Items.([]*jsonschema.Schema)
	present := map[string]bool{
		"$dynamicRef":           s.DynamicRef != nil,
		"$recursiveRef":         s.RecursiveRef != nil,
		"contains":              s.Contains != nil,
		"dependencies":          len(s.Dependencies) > 0,
		"dependentRequired":     len(s.DependentRequired) > 0,
		"dependentSchemas":      len(s.DependentSchemas) > 0,
		"if":                    s.If != nil,
		"items":                 isTuple,
		"not":                   s.Not != nil,
		"patternProperties":     len(s.PatternProperties) > 0,
		"prefixItems":           len(s.PrefixItems) > 0,
		"propertyNames":         s.PropertyNames != nil,
		"unevaluatedItems":      s.UnevaluatedItems != nil,
		"unevaluatedProperties": s.UnevaluatedProperties != nil,
		// A list of type set is unique too, but server-side apply merges it where Helm replaces it.
		"uniqueItems": s.UniqueItems,
	}
	maps.DeleteFunc(present, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(present))
}
