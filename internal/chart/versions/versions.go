// Package versions converts resources between the version that their chart knows and older ones.
//
// A conversion moves and rewrites the fields that the watch names. It then converts the result back, and whatever
// does not return as it was goes into annotations, from which the next conversion the other way restores it. So a
// round trip loses nothing, whether a field is one that the other version lacks, an expression rounds it, or one fails on it.
package versions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/base/valuepath"
)

// Variable is the field's value, in the expressions of a Field.
const Variable = "self"

// Kind is the versions of one kind.
type Kind struct {
	// Chart is the version that the chart knows. Every conversion goes through it.
	Chart schema.GroupVersionKind
	Older []Older
}

// Older says how a version maps to the chart's.
type Older struct {
	Name   string
	Fields []Field
}

// Field is one of the spec that differs between the two. A path is empty where its version has no such field.
type Field struct {
	// From is its path in the older version, and To in the chart's.
	From, To valuepath.Path
	// Up and Down rewrite its value on the way to the chart's version and back. They are nil if it only moves.
	Up, Down *expression.Expression
	// Type is its type in the older version, if that is declared.
	Type expression.Type
}

// Schema does to a spec what the API server will, by the schema of one version.
type Schema interface {
	PruneSpec(spec map[string]any)
	DefaultSpec(spec map[string]any)
}

// Schemas returns the schema of a version.
type Schemas func(context.Context, schema.GroupVersionKind) (Schema, error)

// ErrUnpublished says that the cluster has no schema for a version. For an older one, that means that it is no longer served.
var ErrUnpublished = errors.New("the API server has not published it")

// Open is the schema that has every field, and no defaults.
type Open struct{}

func (Open) PruneSpec(map[string]any)   {}
func (Open) DefaultSpec(map[string]any) {}

// Has reports whether gvk is one of the versions.
func (k Kind) Has(gvk schema.GroupVersionKind) bool {
	return gvk == k.Chart || gvk.GroupKind() == k.Chart.GroupKind() && slices.ContainsFunc(k.Older, func(older Older) bool { return older.Name == gvk.Version })
}

// Convert turns obj into another version. Nothing that obj holds makes it fail: see Failure for that.
func (k Kind) Convert(ctx context.Context, obj *unstructured.Unstructured, version string, schemas Schemas) error {
	from, to := obj.GroupVersionKind(), k.Chart.GroupKind().WithVersion(version)
	for _, gvk := range []schema.GroupVersionKind{from, to} {
		if !k.Has(gvk) {
			return fmt.Errorf("watches.yaml has no version %s of %s", gvk.Version, gvk.GroupKind())
		}
	}
	if from == to {
		return nil
	}
	if from != k.Chart {
		if err := k.step(ctx, obj, k.Chart, k.movesFrom(from.Version), schemas); err != nil {
			return err
		}
	}
	if to != k.Chart {
		return k.step(ctx, obj, to, k.movesFrom(version).reversed(), schemas)
	}
	return nil
}

// move is a Field, seen in one direction.
type move struct {
	from, to    valuepath.Path
	there, back *expression.Expression
}

type moves []move

func (k Kind) movesFrom(version string) (up moves) {
	older := k.Older[slices.IndexFunc(k.Older, func(older Older) bool { return older.Name == version })]
	for _, field := range older.Fields {
		up = append(up, move{field.From, field.To, field.Up, field.Down})
	}
	return up
}

func (m moves) reversed() (back moves) {
	for _, each := range m {
		back = append(back, move{each.to, each.from, each.back, each.there})
	}
	return back
}

// step takes obj to the chart's version, or from it.
func (k Kind) step(ctx context.Context, obj *unstructured.Unstructured, to schema.GroupVersionKind, forward moves, schemas Schemas) error {
	from := obj.GroupVersionKind()
	obj.SetGroupVersionKind(to)
	spec, hasSpec := obj.Object["spec"].(map[string]any)
	if !hasSpec {
		return nil
	}
	source, errSource := k.schemaOf(ctx, from, schemas)
	target, errTarget := k.schemaOf(ctx, to, schemas)
	if err := cmp.Or(errSource, errTarget); err != nil {
		return err
	}
	converted, failures := forward.apply(ctx, spec)
	target.PruneSpec(converted)
	var remainders []remainder
	for _, each := range remaindersOf(obj.GetAnnotations()) {
		if each.Version == to.Version && each.Lost != nil {
			each.Lost.restore(converted, spec)
		} else if each.Version != to.Version && each.Version != from.Version {
			remainders = append(remainders, each)
		}
	}
	target.PruneSpec(converted)
	for _, lost := range forward.losses(ctx, spec, converted, source, target) {
		remainders = append(remainders, remainder{Version: from.Version, Lost: &lost})
	}
	for _, failed := range failures {
		remainders = append(remainders, remainder{Version: from.Version, Failed: &failed})
	}
	obj.Object["spec"] = converted
	store(obj, remainders)
	return ctx.Err() // An expression that was cut short says nothing about the object.
}

// schemaOf lets objects be converted to a version that is no longer served, as server-side apply does while that manages any of their fields.
func (k Kind) schemaOf(ctx context.Context, gvk schema.GroupVersionKind, schemas Schemas) (Schema, error) {
	found, err := schemas(ctx, gvk)
	if gvk != k.Chart && errors.Is(err, ErrUnpublished) {
		return Open{}, nil
	}
	return found, err
}

// losses converts a spec back, and returns the fields that are not as they were.
func (m moves) losses(ctx context.Context, original, converted map[string]any, source, target Schema) []lostField {
	back := func(spec map[string]any) map[string]any {
		spec, _ = m.reversed().apply(ctx, spec)
		source.PruneSpec(spec)
		return spec
	}
	lost := differences(nil, original, back(converted), converted)
	if len(lost) == 0 {
		return nil
	}
	defaulted := runtime.DeepCopyJSON(converted)
	target.DefaultSpec(defaulted)
	defaulted = back(defaulted)
	for i, field := range lost {
		if value := encode(field.Path.Get(defaulted)); !bytes.Equal(value, field.Becomes) {
			lost[i].Defaulted = value
		}
	}
	return lost
}

// apply returns a copy of spec with the moves made. A value that cannot be converted is left out.
func (m moves) apply(ctx context.Context, spec map[string]any) (moved map[string]any, failures []failure) {
	moved = runtime.DeepCopyJSON(spec)
	// All are taken before any is put, so that two fields can change places.
	values := map[int]any{}
	for i, each := range m {
		if len(each.from) > 0 {
			if value, found := each.from.Take(moved); found {
				values[i] = value
			}
		}
	}
	for i, each := range m {
		if len(each.to) == 0 {
			continue
		}
		each.to.Take(moved) // What is there under that name meant something else.
		if value, found := values[i]; found {
			if err := each.put(ctx, moved, value); err != nil {
				failures = append(failures, failure{Path: each.to, Message: fmt.Sprintf("spec.%s cannot become spec.%s: %.200s", each.from, each.to, err)})
			}
		}
	}
	return moved, failures
}

func (m move) put(ctx context.Context, spec map[string]any, value any) (err error) {
	if m.there != nil && value != nil {
		// With a null or an empty optional, the expression says that the other version is to have no such field.
		if value, err = m.there.Value(ctx, expression.Variables{Variable: value}); value == nil {
			return err
		}
	}
	if !m.to.Set(spec, value) {
		return errors.New("something that is not a table is in the way")
	}
	return nil
}
