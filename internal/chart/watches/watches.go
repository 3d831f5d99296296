// Package watches reads watches.yaml, which maps each kind to a chart.
package watches

import (
	"cmp"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/sandbox"
)

// CRDPolicy says what happens to a chart's crds/ on install and upgrade.
type CRDPolicy string

// The values of the crds key.
const (
	CreateReplace CRDPolicy = "CreateReplace"
	Create        CRDPolicy = "Create"
	Skip          CRDPolicy = "Skip"
)

// FinalizerPolicy says which resources get the finalizer.
type FinalizerPolicy string

// The values of the finalizer key.
const (
	Always     FinalizerPolicy = "Always"
	WhenNeeded FinalizerPolicy = "WhenNeeded"
)

// Watch is one entry of watches.yaml, checked, with its defaults and its chart.
type Watch struct {
	GVK      schema.GroupVersionKind
	Chart    *chart.Chart
	Selector labels.Selector
	// Overrides is overrideValues after expansion.
	Overrides map[string]string

	CRDs                CRDPolicy
	Finalizer           FinalizerPolicy
	DriftIgnore         []DriftIgnore
	MaxHistory          int
	HookTimeout         time.Duration
	ProgressDeadline    time.Duration
	WatchChildren       bool
	StatusManifest      bool
	ProtectOwnNamespace bool
	RenderLimits        sandbox.Limits
	// ServiceAccount is the account of a resource's namespace that its chart acts as. If empty, it acts as the operator.
	ServiceAccount string

	// Period and Workers are zero where the flags decide.
	Period  time.Duration
	Workers int

	overrideValues map[string]any
}

// DriftIgnore names what repair leaves alone.
type DriftIgnore struct {
	// Group is nil to match the kind in any group.
	Group *string `json:"group"`
	Kind  string  `json:"kind"`
	// Name is empty for every object of the kind. It may be a pattern such as "*-webhook", since names follow the release's.
	Name string `json:"name"`
	// Paths are JSON pointers. None means the whole object.
	Paths []string `json:"paths"`
}

// Matches reports whether the rule is for an object.
func (d DriftIgnore) Matches(kind schema.GroupKind, name string) bool {
	named, _ := path.Match(cmp.Or(d.Name, "*"), name) // The pattern was checked when it was loaded.
	return named && d.Kind == kind.Kind && (d.Group == nil || *d.Group == kind.Group)
}
