package main

import (
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// valuesSchema returns the spec as JSON Schema. Helm stores it in every release record,
// so it has no descriptions and no white space. CEL rules have no counterpart in it.
func valuesSchema(src *source) ([]byte, error) {
	root := src.spec
	root.Definitions = src.definitions
	root = transform(root, toJSONSchema)
	root.Schema = "http://json-schema.org/draft-07/schema#"
	// Helm adds this key when the chart is another's dependency.
	root.Properties["global"] = props{Type: "object"}

	data, err := json.Marshal(root)
	return append(data, '\n'), err
}

func toJSONSchema(p props) props {
	if p.Ref != nil {
		return props{Ref: new("#/definitions/" + *p.Ref)}
	}
	switch {
	case p.XIntOrString:
		p.AnyOf = []props{{Type: "integer"}, {Type: "string"}}
	case isQuantity(p):
		p.AnyOf, p.Not = []props{{Type: "number"}, {Type: "string"}}, nil
	case p.Properties != nil:
		p.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	p.Description, p.Title, p.Default = "", "", nil
	p.XIntOrString, p.XPreserveUnknownFields, p.XListType, p.XListMapKeys, p.XValidations = false, nil, nil, nil, nil
	return p
}

// A quantity is the only value whose type the CRD leaves open.
func isQuantity(p props) bool { return p.XPreserveUnknownFields != nil }
