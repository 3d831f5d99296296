// Package extension holds the Go code that an embedding program adds to a kind. Package pkg/operator is its public side.
package extension

import (
	"context"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Code is what has been added to one kind. Each function gets copies of its own.
type Code struct {
	// Translate, if set, makes the chart's values of a resource. Its spec has the references and the overrides in it.
	Translate func(context.Context, *unstructured.Unstructured) (map[string]any, error)
	// Before and After run around each install, upgrade and rollback.
	Before, After []Hook
}

// Hook is told of the revision that an action makes.
type Hook func(context.Context, *unstructured.Unstructured, *helmrelease.Release) error

// Set is the code of each kind.
type Set map[schema.GroupKind]*Code

// For returns the code of a kind, to add to.
func (s Set) For(kind schema.GroupKind) *Code {
	if s[kind] == nil {
		s[kind] = &Code{}
	}
	return s[kind]
}

type contextKey struct{}

// NewContext returns a context that carries the set to every command.
func NewContext(ctx context.Context, set Set) context.Context {
	return context.WithValue(ctx, contextKey{}, set)
}

// FromContext returns what NewContext stored, or nil.
func FromContext(ctx context.Context) Set {
	set, _ := ctx.Value(contextKey{}).(Set)
	return set
}
