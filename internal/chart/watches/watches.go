// Package watches reads watches.yaml, which maps each kind to a chart.
package watches

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/extension"
	"example.com/webapp-operator/internal/chart/sandbox"
	"example.com/webapp-operator/internal/chart/versions"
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

	Health  HealthRules
	Outputs []Output
	// Wait has post- hooks wait until the children are healthy, and Test the chart's tests run then.
	Wait, Test bool
	// AutoRollback is whether a failed upgrade is undone.
	AutoRollback bool
	// ValuesFrom is whether resources may take values from other objects.
	ValuesFrom bool
	Defaults   []Default
	Versions   versions.Kind
	// Code is what an embedding program has added.
	Code extension.Code

	// Period and Workers are zero where the flags decide.
	Period  time.Duration
	Workers int

	overrideValues map[string]any
}

// DriftIgnore names what repair leaves alone.
type DriftIgnore struct {
	Match
	// Paths are JSON pointers. None means the whole object.
	Paths []string `json:"paths"`
}
