package main

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed webapp.yaml
var sourceYAML []byte

type props = apiextensionsv1.JSONSchemaProps

// source is webapp.yaml.
type source struct {
	spec        props
	definitions apiextensionsv1.JSONSchemaDefinitions
	layout      layout
}

// layout keeps the order of the source's fields and definitions, which maps lose.
type layout struct {
	Properties  yamlv3.Node `yaml:"properties"`
	Definitions yamlv3.Node `yaml:"definitions"`
}

func loadSource() (*source, error) {
	src := &source{}
	if err := yaml.UnmarshalStrict(sourceYAML, &src.spec); err != nil {
		return nil, err
	}
	if err := yamlv3.Unmarshal(sourceYAML, &src.layout); err != nil {
		return nil, err
	}
	var err error
	transform(src.spec, func(p props) props {
		if p.Ref != nil {
			if _, ok := src.spec.Definitions[*p.Ref]; !ok {
				err = fmt.Errorf("$ref %s has no definition", *p.Ref)
			}
		}
		return p
	})
	src.definitions, src.spec.Definitions = src.spec.Definitions, nil
	return src, err
}

// resolve replaces a reference with its definition, and applies what stands beside it.
func (s *source) resolve(p props) props {
	if p.Ref == nil {
		return p
	}
	target := s.definitions[*p.Ref]
	if p.Description != "" {
		target.Description = p.Description
	}
	target.XValidations = slices.Concat(target.XValidations, p.XValidations)
	return target
}

// transform returns a copy of a schema with change applied to every node, parents first.
func transform(p props, change func(props) props) props {
	p = change(p)
	p.Properties, p.Definitions = maps.Clone(p.Properties), maps.Clone(p.Definitions)
	for _, children := range []map[string]props{p.Properties, p.Definitions} {
		for name, child := range children {
			children[name] = transform(child, change)
		}
	}
	if p.Items != nil {
		p.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(transform(*p.Items.Schema, change))}
	}
	if values := mapValues(p); values != nil {
		p.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(transform(*values, change))}
	}
	return p
}

// mapValues returns the schema of a map's values, or nil if p is no map.
func mapValues(p props) *props {
	if p.AdditionalProperties == nil {
		return nil
	}
	return p.AdditionalProperties.Schema
}
