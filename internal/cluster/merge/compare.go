package merge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// asStored returns a built-in object as it comes out of the API server's own types, which drop
// some zero values but not others, and respell quantities. It returns false for any other kind.
func asStored(obj *unstructured.Unstructured) (stored any, typed bool) {
	target, err := scheme.Scheme.New(obj.GroupVersionKind())
	if err != nil {
		return nil, false
	}
	encoded, err := json.Marshal(obj.Object)
	if err != nil || utiljson.Unmarshal(encoded, target) != nil {
		return nil, false
	}
	if encoded, err = json.Marshal(target); err != nil || utiljson.Unmarshal(encoded, &stored) != nil {
		return nil, false
	}
	return stored, true
}

// comparison tells whether a live value has all that a manifest asks for. It may have more.
type comparison struct {
	// typed is whether the stored form is known. Without it, lenient allows for what
	// the controller of a custom resource does when it writes the resource back.
	typed, lenient bool
	// placeholders is whether a blank may have been filled in.
	placeholders bool
}

func (c comparison) covers(have, want, stored any, isQuantity bool) bool {
	if want == nil || have == nil && (c.typed && stored == nil || c.lenient && isZero(want)) {
		return true
	}
	switch want := want.(type) {
	case map[string]any:
		table, isTable := have.(map[string]any)
		for name, item := range want {
			if !c.covers(table[name], item, fieldOf(stored, name), isQuantity || name == "requests" || name == "limits") {
				return false
			}
		}
		return isTable || c.lenient && have == nil
	case []any:
		return c.coversList(have, want, stored)
	}
	return equal(have, want) || c.typed && equal(have, stored) || c.placeholders && have != nil && isBlank(want) ||
		c.lenient && isQuantity && sameQuantity(have, want)
}

func (c comparison) coversList(have any, want []any, stored any) bool {
	list, _ := have.([]any)
	storedList, _ := stored.([]any)
	if len(list) != len(want) {
		return false
	}
	for i := range want {
		var storedItem any
		if i < len(storedList) {
			storedItem = storedList[i]
		}
		if !c.covers(list[i], want[i], storedItem, false) {
			return false
		}
	}
	return true
}

func (m *merger) covers(f field) bool {
	if f.path == "" {
		return comparison{}.covers(f.have, f.want, nil, false)
	}
	isQuantity := strings.Contains(f.path, ".requests") || strings.Contains(f.path, ".limits")
	return comparison{typed: m.typed, lenient: !m.typed, placeholders: !isInPodSpec(f)}.covers(f.have, f.want, f.stored, isQuantity)
}

func sameQuantity(a, b any) bool {
	first, firstErr := resource.ParseQuantity(fmt.Sprint(a))
	second, secondErr := resource.ParseQuantity(fmt.Sprint(b))
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}

func equal(a, b any) bool { return reflect.DeepEqual(a, b) }

func isScalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

// isBlank reports whether a value only holds a place. "Cg==" is a line break in base64, for fields that may not be empty.
func isBlank(value any) bool {
	list, isList := value.([]any)
	return value == nil || value == "" || value == "Cg==" || isList && len(list) == 0
}

func isZero(value any) bool { return isBlank(value) || value == false || value == int64(0) }
