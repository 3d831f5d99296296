package crd

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/valuepath"
	"example.com/webapp-operator/internal/chart/versions"
)

// ConversionPath is where the webhook server converts every watched kind.
const ConversionPath = "/convert"

// olderSpec returns the schema of an older version's spec: that of the chart's, with each field moved back.
func olderSpec(spec props, older versions.Older) (props, error) {
	spec = *spec.DeepCopy()
	type taken struct {
		schema     props
		isRequired bool
	}
	fields := make([]taken, len(older.Fields))
	for i, field := range older.Fields {
		if len(field.To) == 0 {
			fields[i].schema = ofType(field.Type, "")
			continue
		}
		schema, isRequired, found := takeField(&spec, field.To)
		if !found {
			return spec, fmt.Errorf("version %s: fields[%d] goes to %s, which the chart's schema does not have", older.Name, i, field.To)
		}
		if field.Up != nil || schema.Type == "" && field.Type != "" {
			schema = ofType(field.Type, fmt.Sprintf("Later versions have this as spec.%s.", field.To))
		}
		// A value that cannot be rewritten is not shown, and the resource must still take an edit.
		fields[i] = taken{schema, isRequired && field.Up == nil}
	}
	for i, field := range older.Fields {
		if len(field.From) > 0 {
			putField(&spec, field.From, fields[i].schema, fields[i].isRequired)
		}
	}
	return spec, nil
}

// HasField reports whether a spec of this schema can have a field.
func HasField(spec apiextensionsv1.JSONSchemaProps, path valuepath.Path) bool {
	_, _, found := takeField(spec.DeepCopy(), path)
	return found
}

// takeField removes a field from a table's schema, and the tables that this leaves empty. An open table has any field.
func takeField(table *props, path valuepath.Path) (field props, isRequired, found bool) {
	field, found = table.Properties[path[0]]
	if !found {
		return ofType("", ""), false, table.XPreserveUnknownFields != nil || table.AdditionalProperties != nil
	}
	isRequired, isEmptied := slices.Contains(table.Required, path[0]), true
	if len(path) > 1 {
		var isInnerRequired bool
		inner := field
		field, isInnerRequired, found = takeField(&inner, path[1:])
		isRequired, isEmptied = isRequired && isInnerRequired, len(inner.Properties) == 0 && inner.XPreserveUnknownFields == nil && inner.AdditionalProperties == nil
		table.Properties[path[0]] = inner
	}
	if isEmptied {
		delete(table.Properties, path[0])
	}
	if isEmptied || len(table.Properties[path[0]].Required) == 0 {
		table.Required = slices.DeleteFunc(table.Required, func(name string) bool { return name == path[0] })
	}
	// These may speak of the field. The operator checks the converted spec by the chart's version.
	table.XValidations, table.AllOf, table.AnyOf, table.OneOf, table.Not, table.Default, table.MinProperties = nil, nil, nil, nil, nil, nil, nil
	return field, isRequired, found
}

func putField(table *props, path valuepath.Path, field props, isRequired bool) {
	if len(path) > 1 {
		inner := table.Properties[path[0]]
		if inner.Type != "object" {
			inner = props{Type: "object"}
		}
		putField(&inner, path[1:], field, isRequired)
		field = inner
	}
	if table.Properties == nil {
		table.Properties = properties{}
	}
	// A structural schema cannot have both named fields and a schema for all others.
	if table.AdditionalProperties != nil {
		table.AdditionalProperties, table.XPreserveUnknownFields = nil, new(true)
	}
	if table.Properties[path[0]] = field; isRequired && !slices.Contains(table.Required, path[0]) {
		table.Required = append(table.Required, path[0])
	}
}

// AddOlderVersions adds versions to a CRD that Define has made, and the webhook that converts them. The chart's version stays the one that is stored.
func AddOlderVersions(def *apiextensionsv1.CustomResourceDefinition, older []versions.Older, service types.NamespacedName) error {
	for _, each := range older {
		version := def.Spec.Versions[0].DeepCopy()
		version.Name, version.Storage = each.Name, false
		root := version.Schema.OpenAPIV3Schema
		spec, err := olderSpec(root.Properties["spec"], each)
		if err != nil {
			return err
		}
		if root.Properties["spec"] = spec; len(spec.Required) == 0 {
			root.Required = nil
		}
		def.Spec.Versions = append(def.Spec.Versions, *version)
		def.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				Service: &apiextensionsv1.ServiceReference{Namespace: service.Namespace, Name: service.Name, Path: new(ConversionPath)},
			},
		}}
	}
	return nil
}
