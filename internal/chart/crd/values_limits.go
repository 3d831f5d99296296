package crd

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Kubernetes accepts all that Helm does in these formats. It reads the others more strictly, or not at all.
var safeFormats = []string{"date", "ipv6", "uuid"}

func (t *translator) setStringLimits(at place, parts schemas, out *props) {
	for _, part := range parts {
		raise(&out.MinLength, part.MinLength)
		lower(&out.MaxLength, part.MaxLength)
		// Helm and Kubernetes both match with Go's regexp package.
		switch {
		case part.Pattern == nil || part.Pattern.String() == out.Pattern:
		case out.Pattern == "":
			out.Pattern = part.Pattern.String()
		default:
			out.AllOf = append(out.AllOf, props{Pattern: part.Pattern.String()})
		}
		// The compiler sets Format only in the drafts in which Helm asserts it.
		switch {
		case part.Format == nil:
		case out.Type == "string" && slices.Contains(safeFormats, part.Format.Name):
			out.Format = part.Format.Name
		default:
			t.leave(at, "format")
		}
	}
}

func (t *translator) setNumberLimits(at place, parts schemas, integers bool, out *props) {
	var minimum, negatedMaximum lowerBound
	for _, part := range parts {
		minimum.tighten(part.Minimum, 1, false, integers)
		minimum.tighten(part.ExclusiveMinimum, 1, true, integers)
		negatedMaximum.tighten(part.Maximum, -1, false, integers)
		negatedMaximum.tighten(part.ExclusiveMaximum, -1, true, integers)
		if part.MultipleOf == nil {
			continue
		}
		// Helm divides exactly, and Kubernetes does so only with integers.
		if factor, _ := part.MultipleOf.Float64(); integers && part.MultipleOf.IsInt() && factor < maxExact && out.MultipleOf == nil {
			out.MultipleOf = &factor
		} else {
			t.leave(at, "multipleOf")
		}
	}
	if minimum.isSet {
		out.Minimum, out.ExclusiveMinimum = new(minimum.limit), minimum.exclusive
	}
	if negatedMaximum.isSet {
		out.Maximum, out.ExclusiveMaximum = new(0-negatedMaximum.limit), negatedMaximum.exclusive
	}
}

// A CRD holds its limits as float64, which has every integer below this one.
const maxExact = 1 << 53

// lowerBound is a minimum, or the negative of a maximum.
type lowerBound struct {
	limit            float64
	exclusive, isSet bool
}

func (b *lowerBound) tighten(exact *big.Rat, sign float64, exclusive, integers bool) {
	if exact == nil {
		return
	}
	limit, _ := exact.Float64()
	if limit *= sign; math.Abs(limit) >= maxExact {
		return
	}
	// Kubernetes cuts off a limit's fraction before it compares an integer with it, which would make an
	// exclusive limit too strict. In a field of integers it refuses every value if the limit has one.
	if !exact.IsInt() {
		exclusive = false
		if integers {
			limit = math.Ceil(limit)
		}
	}
	if !b.isSet || limit > b.limit || limit == b.limit && exclusive {
		*b = lowerBound{limit: limit, exclusive: exclusive, isSet: true}
	}
}

// setEnum copies enum and const. mayBeNull says whether Helm can accept a null here, as a value or to remove a default.
func (t *translator) setEnum(at place, parts schemas, mayBeNull bool, out *props) {
	for _, part := range parts {
		values := enumOf(part)
		// An object is compared only after defaults are merged into it, and Kubernetes tells [1] from [1.0].
		if union(values, typeOfValue)&(objectType|arrayType) != 0 {
			t.leave(at, "enum")
			continue
		}
		var enum []apiextensionsv1.JSON
		for _, value := range values {
			if value != nil {
				enum = append(enum, asJSON(value))
			}
		}
		switch {
		case enum == nil:
		case mayBeNull || out.Enum != nil:
			// Kubernetes holds a null against any enum, even one that lists it, but it skips allOf for a null.
			out.AllOf = append(out.AllOf, props{Enum: enum})
		default:
			out.Enum = enum
		}
	}
}

// asJSON encodes plain data, which cannot fail.
func asJSON(value any) apiextensionsv1.JSON {
	data, _ := json.Marshal(value)
	return apiextensionsv1.JSON{Raw: data}
}

func raise(limit **int64, to *int) {
	if to != nil && (*limit == nil || int64(*to) > **limit) {
		*limit = new(int64(*to))
	}
}

func lower(limit **int64, to *int) {
	if to != nil && (*limit == nil || int64(*to) < **limit) {
		*limit = new(int64(*to))
	}
}
