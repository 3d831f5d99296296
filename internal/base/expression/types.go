package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Type is a type of JSON, as OpenAPI names it.
type Type string

// The types.
const (
	Any     Type = ""
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	Array   Type = "array"
	Object  Type = "object"
)

// Types lists those that can be declared.
var Types = []Type{String, Integer, Number, Boolean, Array, Object}

// kinds holds the kinds of CEL's values that give each type.
var kinds = map[Type][]types.Kind{
	String:  {types.StringKind, types.TimestampKind, types.DurationKind},
	Integer: {types.IntKind, types.UintKind},
	Number:  {types.IntKind, types.UintKind, types.DoubleKind},
	Boolean: {types.BoolKind},
	Array:   {types.ListKind},
	Object:  {types.MapKind},
}

// mayBe reports whether a value that the compiler gives this type can be one of t. Optionals and quantities are opaque to it.
func (t Type) mayBe(found *cel.Type) bool {
	return t == Any || slices.Contains(append([]types.Kind{types.DynKind, types.OpaqueKind, types.StructKind}, kinds[t]...), found.Kind())
}

// Check returns an error unless a result is of the type.
func (t Type) Check(value any) error {
	var found Type
	switch value.(type) {
	case string:
		found = String
	case int64:
		found = Integer
	case float64:
		found = Number
	case bool:
		found = Boolean
	case []any:
		found = Array
	case map[string]any:
		found = Object
	default:
		found = "null"
	}
	if t == Any || t == found || t == Number && found == Integer {
		return nil
	}
	return fmt.Errorf("it gives a value of type %s, but must give one of type %s", found, t)
}

// toJSON returns a result as the API server's decoder would have it. CEL's own conversion turns large integers into text.
func toJSON(value ref.Val) (any, error) {
	switch value := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.String:
		return value.Value(), nil
	case types.Uint:
		return toJSON(value.ConvertToType(types.IntType))
	case types.Double:
		return number(float64(value))
	case types.Timestamp, types.Duration:
		return toJSON(value.ConvertToType(types.StringType))
	case *types.Optional:
		if !value.HasValue() {
			return nil, nil
		}
		return toJSON(value.GetValue())
	case traits.Mapper:
		return mapToJSON(value)
	case traits.Lister:
		return listToJSON(value)
	case *types.Err:
		return nil, value
	}
	if quantity, ok := value.Value().(*resource.Quantity); ok {
		return quantity.String(), nil
	}
	return nil, fmt.Errorf("it gives a value of type %s, which JSON does not have", value.Type().TypeName())
}

// number makes a whole number an integer, since JSON cannot tell the two apart and it comes back as one.
func number(value float64) (any, error) {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return nil, errors.New("it gives a number that JSON does not have")
	case value == math.Trunc(value) && math.Abs(value) < math.MaxInt64:
		return int64(value), nil
	}
	return value, nil
}

func listToJSON(list traits.Lister) (any, error) {
	items := []any{}
	for it := list.Iterator(); it.HasNext() == types.True; {
		item, err := toJSON(it.Next())
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func mapToJSON(table traits.Mapper) (_ any, err error) {
	fields := map[string]any{}
	for it := table.Iterator(); it.HasNext() == types.True; {
		key, isText := it.Next().(types.String)
		if !isText {
			return nil, errors.New("it gives a map whose keys are not strings")
		}
		if fields[string(key)], err = toJSON(table.Get(key)); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
