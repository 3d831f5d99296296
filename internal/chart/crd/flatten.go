package crd

import (
	"encoding/json"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// flatten returns every schema that a value other than null must satisfy: the given ones, and
// those that they reach through $ref, allOf, or a choice between one schema and null.
func (t *translator) flatten(at place, demands schemas) (parts schemas) {
	for queue := slices.Clone(demands); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if t.isForeign(s) {
			t.note(at, "$ref %s is in another document, and is left to Helm", s.Location)
			continue
		}
		if slices.Contains(parts, s) {
			continue
		}
		parts = append(parts, s)
		if s.Ref != nil {
			queue = append(queue, s.Ref)
		}
		queue = slices.Concat(queue, s.AllOf, t.foldChoice(at, "anyOf", s.AnyOf), t.foldChoice(at, "oneOf", s.OneOf))
	}
	return parts
}

// foldChoice returns the only option that allows more than null, if there is just one.
func (t *translator) foldChoice(at place, keyword string, options schemas) schemas {
	options = slices.DeleteFunc(slices.Clone(options), func(s *jsonschema.Schema) bool { return t.typesOf(s)&^nullType == 0 })
	if len(options) <= 1 {
		return options
	}
	// typesOf has already taken care of a choice that is only one of types.
	if slices.ContainsFunc(options, func(s *jsonschema.Schema) bool { return s.Types == nil || len(t.source(s)) > 1 }) {
		t.leave(at, keyword)
	}
	return nil
}

// typeSet is a set of JSON types.
type typeSet uint8

const (
	nullType typeSet = 1 << iota
	arrayType
	booleanType
	integerType
	// fractionType is the numbers that are not integers.
	fractionType
	objectType
	stringType

	numberTypes = integerType | fractionType
	anyType     = nullType | arrayType | booleanType | numberTypes | objectType | stringType
)

var typesByName = map[string]typeSet{
	"null": nullType, "array": arrayType, "boolean": booleanType, "integer": integerType,
	"number": numberTypes, "object": objectType, "string": stringType,
}

// names returns the fewest names that cover the set, sorted.
func (s typeSet) names() (names []string) {
	for name, types := range typesByName {
		if name == "integer" && s&fractionType != 0 || name == "number" && s&fractionType == 0 {
			continue
		}
		if s&types != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (t *translator) typesOfAll(demands schemas) typeSet {
	types := anyType
	for _, s := range demands {
		types &= t.typesOf(s)
	}
	return types
}

// typesOf returns the types that a schema may accept. Keywords such as `properties` imply
// none: a schema that has only them accepts any string.
func (t *translator) typesOf(s *jsonschema.Schema) typeSet {
	if types, ok := t.types[s]; ok {
		return types
	}
	if s.Bool != nil && !*s.Bool {
		return 0
	}
	t.types[s] = anyType // This is the answer if the schema refers to itself.
	types := t.typesOfAll(s.AllOf)
	if s.Ref != nil {
		types &= t.typesOf(s.Ref)
	}
	if s.Types != nil {
		types &= union(s.Types.ToStrings(), func(name string) typeSet { return typesByName[name] })
	}
	if values := enumOf(s); values != nil {
		types &= union(values, typeOfValue)
	}
	for _, options := range []schemas{s.AnyOf, s.OneOf} {
		if len(options) > 0 {
			types &= union(options, t.typesOf)
		}
	}
	t.types[s] = types
	return types
}

func union[T any](items []T, typesOf func(T) typeSet) (types typeSet) {
	for _, item := range items {
		types |= typesOf(item)
	}
	return types
}

func typeOfValue(value any) typeSet {
	switch value := value.(type) {
	case nil:
		return nullType
	case bool:
		return booleanType
	case string:
		return stringType
	case []any:
		return arrayType
	case json.Number:
		if number, ok := new(big.Rat).SetString(value.String()); ok && number.IsInt() {
			return integerType
		}
		return fractionType
	}
	return objectType
}

// enumOf returns the values that const or enum allows, or nil.
func enumOf(s *jsonschema.Schema) []any {
	switch {
	case s.Const != nil:
		return []any{*s.Const}
	case s.Enum != nil:
		return s.Enum.Values
	}
	return nil
}
