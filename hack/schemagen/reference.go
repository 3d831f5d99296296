package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
)

//go:embed api.md.tmpl
var referenceTemplate string

// section is one object of the API, as the reference shows it.
type section struct {
	Name, Description string
	Fields            []row
	Rules             []string
}

type row struct{ Name, Type, Description string }

func reference(src *source) ([]byte, error) {
	page := struct {
		Notice, NameRule string
		Spec, Status     section
		Types            []section
	}{Notice: notice, NameRule: nameRule.Message, Spec: src.section("Spec", src.spec, src.layout)}

	status := definition(src).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
	page.Status.Fields = src.statusRows("", status)

	for entry := range slices.Chunk(src.layout.Definitions.Content, 2) {
		name := entry[0].Value
		var order layout
		if err := entry[1].Decode(&order); err != nil {
			return nil, err
		}
		if def := src.definitions[name]; def.Properties != nil {
			page.Types = append(page.Types, src.section(name, def, order))
		}
	}

	tmpl, err := template.New("api.md").Parse(referenceTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = tmpl.Execute(&out, page)
	return out.Bytes(), err
}

func (s *source) section(name string, object props, order layout) section {
	sec := section{Name: name, Description: object.Description}
	for _, rule := range object.XValidations {
		sec.Rules = append(sec.Rules, rule.Message)
	}
	for entry := range slices.Chunk(order.Properties.Content, 2) {
		fieldName := entry[0].Value
		field := object.Properties[fieldName]
		resolved := s.resolve(field)
		kind := s.typeName(field)
		if slices.Contains(object.Required, fieldName) {
			kind += ", **required**"
		}
		sec.Fields = append(sec.Fields, row{fieldName, kind, resolved.Description})
		if resolved.Properties != nil {
			continue // An object's rules stand in its own section.
		}
		for _, rule := range resolved.XValidations {
			sec.Rules = append(sec.Rules, fmt.Sprintf("`%s`: %s", fieldName, rule.Message))
		}
	}
	return sec
}

func (s *source) statusRows(prefix string, object props) []row {
	var rows []row
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		rows = append(rows, row{prefix + name, s.typeName(field), field.Description})
		rows = append(rows, s.statusRows(prefix+name+".", field)...)
		if field.Items != nil {
			rows = append(rows, s.statusRows(prefix+name+"[].", *field.Items.Schema)...)
		}
	}
	return rows
}

// typeName describes a field's type with its limits.
func (s *source) typeName(field props) string {
	p := s.resolve(field)
	switch {
	case field.Ref != nil && p.Properties != nil:
		return fmt.Sprintf("[%s](#%s)", *field.Ref, strings.ToLower(*field.Ref))
	case p.Items != nil:
		return listName(p) + s.typeName(*p.Items.Schema)
	case mapValues(p) != nil:
		return fmt.Sprintf("map (≤ %d) of %s", *p.MaxProperties, s.typeName(*mapValues(p)))
	case p.Enum != nil:
		return enumName(p)
	case isQuantity(p):
		return "quantity"
	case p.XIntOrString:
		return "integer or string"
	case p.MaxLength != nil:
		return fmt.Sprintf("string (≤ %d)", *p.MaxLength)
	case p.Minimum != nil:
		return fmt.Sprintf("%.0f to %.0f", *p.Minimum, *p.Maximum)
	}
	return p.Type
}

func listName(p props) string {
	var limits []string
	if p.MinItems != nil {
		limits = append(limits, fmt.Sprintf("%d to %d", *p.MinItems, *p.MaxItems))
	} else if p.MaxItems != nil {
		limits = append(limits, fmt.Sprintf("≤ %d", *p.MaxItems))
	}
	if p.XListMapKeys != nil {
		limits = append(limits, "unique `"+strings.Join(p.XListMapKeys, "` and `")+"`")
	}
	return "list (" + strings.Join(limits, ", ") + ") of "
}

func enumName(p props) string {
	var values []string
	for _, value := range p.Enum {
		if name := strings.Trim(string(value.Raw), `"`); name != "" {
			values = append(values, "`"+name+"`")
		}
	}
	return strings.Join(values, ", ")
}
