// Package drift finds and undoes changes that others made to a release's
// objects. Only the fields that the manifest sets count; added ones are left.
package drift

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/webapp-operator/internal/base/digest"
)

// Differences maps each field that differs to a digest of its live value.
type Differences map[string]string

// Fields returns the paths, in order.
func (d Differences) Fields() []string { return slices.Sorted(maps.Keys(d)) }

// Without returns the differences that are not, with the same value, in other.
func (d Differences) Without(other Differences) Differences {
	rest := maps.Clone(d)
	maps.DeleteFunc(rest, func(field, value string) bool { return other[field] == value })
	return rest
}

// compare returns where live departs from desired. It is cheap and errs toward
// a difference: a list that is longer in live counts, and the patch decides.
func compare(desired, live map[string]any) Differences {
	var c comparison
	c.tables(desired, live)
	return c.found
}

type comparison struct {
	path  []string
	found Differences
}

func (c *comparison) tables(desired, live map[string]any) {
	for key, want := range desired {
		c.values("."+key, want, live[key])
	}
}

func (c *comparison) values(step string, desired, live any) {
	c.path = append(c.path, step)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	switch want := desired.(type) {
	case map[string]any:
		have, _ := live.(map[string]any)
		c.tables(want, have)
	case []any:
		have, _ := live.([]any)
		if len(want) > 0 && len(want) != len(have) {
			c.differs(live)
			return
		}
		for i := range want {
			c.values("["+strconv.Itoa(i)+"]", want[i], have[i])
		}
	default:
		if same := sameScalar(want, live) || c.holdsQuantity() && sameQuantity(want, live); !same {
			c.differs(live)
		}
	}
}

func (c *comparison) differs(live any) {
	if c.found == nil {
		c.found = Differences{}
	}
	c.found[strings.Join(c.path, "")[1:]] = digest.Of(fmt.Sprint(live))
}

// sameScalar allows for the zero values that the API server does not store.
func sameScalar(desired, live any) bool {
	if desired == nil || live == nil {
		return desired == nil || reflect.ValueOf(desired).IsZero()
	}
	return desired == live
}

var quantityFields = []string{".requests", ".limits", ".hard", ".capacity", ".sizeLimit", ".averageValue", ".divisor"}

func (c *comparison) holdsQuantity() bool {
	return slices.ContainsFunc(c.path, func(step string) bool { return slices.Contains(quantityFields, step) })
}

func sameQuantity(desired, live any) bool {
	want, wantErr := resource.ParseQuantity(fmt.Sprint(desired))
	have, haveErr := resource.ParseQuantity(fmt.Sprint(live))
	return wantErr == nil && haveErr == nil && want.Cmp(have) == 0
}
