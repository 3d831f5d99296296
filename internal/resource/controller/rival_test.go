package controller

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"example.com/webapp-operator/internal/chart/versions"
	"example.com/webapp-operator/internal/chart/watches"
)

func TestAnOperatorKnowsItselfFromBeforeANewVersion(t *testing.T) {
	before := &watches.Watch{GVK: things.GroupVersion().WithKind("Thing"), Selector: labels.Everything()}
	after := &watches.Watch{GVK: before.GVK.GroupKind().WithVersion("v2"), Selector: labels.Everything(), Versions: versions.Kind{Older: []versions.Older{{Name: "v1"}}}}
	earlier, later := ownNames(Options{}, before), ownNames(Options{}, after)
	if !slices.Contains(later, earlier[0]) || slices.Contains(earlier, later[0]) {
		t.Errorf("the earlier one goes by %q, and the later one by %q", earlier, later)
	}
}
