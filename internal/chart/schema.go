package chart

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chartutil"
)

const schemaURL = "file:///" + chartutil.SchemafileName

// schema is values.schema.json, compiled once where Helm would do so on every action.
type schema struct {
	// compiled is nil for a schema that refers to other documents.
	compiled *jsonschema.Schema
}

func compileSchema(text []byte) (*schema, error) {
	if text == nil {
		return nil, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if _, remote := errors.AsType[*jsonschema.LoadURLError](err); remote {
		return &schema{}, nil
	}
	return &schema{compiled: compiled}, err
}

// validate checks values against the chart's schema. It returns false if that
// is left to Helm, which also knows subcharts and schemas in other documents.
func (c *Chart) validate(values map[string]any) (checked bool, err error) {
	if len(c.source.Dependencies()) > 0 {
		return false, nil
	}
	if c.schema == nil {
		return true, nil
	}
	if c.schema.compiled == nil {
		return false, nil
	}
	merged, err := chartutil.CoalesceValues(c.source, values)
	if err != nil {
		return true, err
	}
	if err := c.schema.compiled.Validate(merged.AsMap()); err != nil {
		_, violations, _ := strings.Cut(err.Error(), "\n") // The first line names schemaURL.
		return true, fmt.Errorf("values do not match the schema of chart %s:\n%s", c.Name(), violations)
	}
	return true, nil
}

// IsTyped reports whether the value at path is a boolean or a number, going by
// the chart's schema or, where that is silent, by its default.
func (c *Chart) IsTyped(path []string) bool {
	if types := c.schema.typesAt(path); len(types) > 0 {
		for _, name := range types {
			if name != "boolean" && name != "integer" && name != "number" && name != "null" {
				return false
			}
		}
		return true
	}
	defaults, err := chartutil.CoalesceValues(c.Copy(), nil)
	if err != nil {
		return false
	}
	value, _ := defaults.PathValue(strings.Join(path, "."))
	switch value.(type) {
	case bool, float64, int64:
		return true
	}
	return false
}

func (s *schema) typesAt(path []string) []string {
	if s == nil {
		return nil
	}
	node := resolve(s.compiled)
	for _, key := range path {
		if node == nil {
			return nil
		}
		node = resolve(node.Properties[key])
	}
	if node == nil || node.Types == nil {
		return nil
	}
	return node.Types.ToStrings()
}

func resolve(node *jsonschema.Schema) *jsonschema.Schema {
	for hops := 0; node != nil && node.Ref != nil && hops < MaxValuesDepth; hops++ {
		node = node.Ref
	}
	return node
}
