package watches

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// mayOverlap reports whether some labels match both selectors.
func mayOverlap(a, b labels.Selector) bool {
	first, _ := a.Requirements()
	second, _ := b.Requirements()
	byKey := map[string]labels.Requirements{}
	for _, requirement := range slices.Concat(first, second) {
		byKey[requirement.Key()] = append(byKey[requirement.Key()], requirement)
	}
	for key, requirements := range byKey {
		// A label is absent, has a value that no selector can name, or has one that they do.
		cases := []labels.Set{{}, {key: " "}}
		for _, requirement := range requirements {
			for _, value := range requirement.ValuesUnsorted() {
				cases = append(cases, labels.Set{key: value})
			}
		}
		both := labels.NewSelector().Add(requirements...)
		if !slices.ContainsFunc(cases, func(set labels.Set) bool { return both.Matches(set) }) {
			return false
		}
	}
	return true
}
