package merge

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// field is one place in the object, as each side has it. Nil is absence: in a manifest, null sets nothing.
type field struct {
	path, name string
	// before has one value for each earlier manifest.
	before []any
	want   any
	// stored is want as the API server would store it.
	stored any
	have   any
	owners owners
}

func (f field) child(name string) field {
	in := func(parent any) any {
		table, _ := parent.(map[string]any)
		return table[name]
	}
	child := field{path: name, name: name, want: in(f.want), stored: in(f.stored), have: in(f.have)}
	if f.path != "" {
		child.path = f.path + "." + name
	}
	for _, before := range f.before {
		child.before = append(child.before, in(before))
	}
	child.owners = f.owners.at("f:"+name, child.have != nil)
	return child
}

func (f field) isUnchanged() bool {
	return len(f.before) > 0 && !slices.ContainsFunc(f.before, func(before any) bool { return !reflect.DeepEqual(before, f.want) })
}

// wasSet reports whether an earlier manifest had more than a blank here.
func (f field) wasSet() bool {
	return slices.ContainsFunc(f.before, func(before any) bool { return !isBlank(before) })
}

type merger struct {
	Input
	kind schema.GroupKind
	// typed is whether the kind is built in, so that field.stored is known.
	typed  bool
	result Result
}

// isEdited reports whether the manifest asks for something that it did not ask for before.
func (m *merger) isEdited(f field) bool {
	if !isBlank(f.want) {
		return !f.isUnchanged()
	}
	// To a built-in kind a new blank is the same as nothing, but a custom resource stores it.
	return f.wasSet() || !m.typed && slices.Contains(f.before, nil) && !f.owners.includeStranger()
}

// value returns what the live object should have at f, which is nil for nothing, and whether that is a change.
func (m *merger) value(f field) (any, bool) {
	_, hasTable := f.have.(map[string]any)
	_, wantsTable := f.want.(map[string]any)
	_, wantsList := f.want.([]any)
	switch {
	case f.path == OwnerReferences:
		return m.ownerReferences(f)
	case m.isTheClusters(f):
		return f.have, false
	case f.want == nil:
		return m.dropped(f)
	case wantsTable && hasTable && !m.isClosedTable(f):
		return m.table(f)
	case wantsTable && f.have == nil && (isMetadataMap(f) || f.path == "data"):
		return m.table(f)
	case wantsList:
		if keys, keyed := m.keysOf(f); keyed {
			return m.list(f, keys)
		}
	}
	return m.whole(f)
}

func (m *merger) table(f field) (map[string]any, bool) {
	names := map[string]bool{}
	for _, side := range append([]any{f.want}, f.before...) {
		table, _ := side.(map[string]any)
		for name := range table {
			names[name] = true
		}
	}
	if f.path == "metadata" {
		names["ownerReferences"] = true
	}
	want, _ := f.want.(map[string]any)
	have, _ := f.have.(map[string]any)
	merged, changed := map[string]any{}, false
	maps.Copy(merged, have)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		_, isWanted := want[name]
		if value, exists := have[name]; exists && value == nil && !isWanted {
			changed = true // A custom resource can hold a null, which goes when the manifest drops it.
			delete(merged, name)
		} else if value, differs := m.value(f.child(name)); differs {
			if changed, merged[name] = true, value; value == nil {
				delete(merged, name)
			}
		}
	}
	if m.isUnion(f) && merged["type"] != have["type"] {
		maps.DeleteFunc(merged, func(name string, _ any) bool { return want[name] == nil })
	}
	return merged, changed
}

// dropped removes what an earlier manifest set. What others added to labels, annotations, data and keyed lists stays.
func (m *merger) dropped(f field) (any, bool) {
	// A blank that someone has filled in is theirs now.
	wasBlank := slices.ContainsFunc(f.before, func(before any) bool { return before != nil }) && isBlank(f.have)
	if f.have == nil || !f.wasSet() && !wasBlank {
		return f.have, false
	}
	if keys, keyed := m.keysOf(f); keyed {
		if rest, changed := m.list(f, keys); !isBlank(rest) {
			return rest, changed
		}
	}
	if _, isTable := f.have.(map[string]any); isTable && (isMetadataMap(f) || f.name == "metadata" || m.isData(f)) {
		return m.table(f)
	}
	return nil, true
}

// whole decides on a value that is written as one: a scalar, a list without keys, or something that is missing.
func (m *merger) whole(f field) (any, bool) {
	want := withoutNulls(f.want)
	switch {
	case equal(f.have, want):
		return f.have, false
	case m.IsRollback && m.isData(f) && f.owners.includeStranger():
		return f.have, false // The manifest that is undone did not write this, and may only have looked it up.
	case m.isEdited(f):
		return want, true
	case m.covers(f):
		// An addition to a value that is one whole changes it. It may also be a default, which only the server can tell.
		if m.typed && f.have != nil && !isScalar(f.have) && f.owners.includeStranger() && !equal(f.have, f.stored) {
			return m.drifted(f, true)
		}
		return f.have, false
	case !f.owners.includeStranger() && f.have != nil && isZero(f.want) && f.want != false:
		return f.have, false // The server has filled in a default.
	case f.owners.areOurs() && f.path != replicas:
		m.result.Rewritten = append(m.result.Rewritten, f.difference(false))
		return f.have, false
	}
	return m.drifted(f, !m.typed && f.owners.other() == "")
}

func (m *merger) drifted(f field, doubtful bool) (any, bool) {
	difference := f.difference(doubtful)
	if m.Restore != nil && !m.Restore(difference) {
		return f.have, false
	}
	m.result.Drift = append(m.result.Drift, difference)
	return withoutNulls(f.want), true
}

func (m *merger) ownerReferences(f field) (any, bool) {
	if m.hasDesiredOwners() {
		return f.have, false
	}
	return m.drifted(f, false)
}

// withoutNulls returns a value as a merge patch can carry it, where a null in a table would mean removal.
func withoutNulls(value any) any {
	table, isTable := value.(map[string]any)
	if !isTable {
		return value
	}
	kept := make(map[string]any, len(table))
	for name, item := range table {
		if item != nil {
			kept[name] = withoutNulls(item)
		}
	}
	return kept
}
