package merge

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// keysOf returns the fields that name an entry of the live list at f. A set of scalars is keyed, and has none.
func (m *merger) keysOf(f field) (keys []string, keyed bool) {
	have, _ := f.have.([]any)
	if len(have) == 0 {
		return nil, false
	}
	if keys, keyed = f.owners.listKeys(); keyed {
		return keys, true
	}
	isNameless := func(entry any) bool { return fieldOf(entry, "name") == nil }
	// Without managed fields, which anyone can clear, a name is the best guess.
	if m.mayGrow(f) || len(f.owners) == 0 && m.typed && !slices.ContainsFunc(have, isNameless) {
		return []string{"name"}, true
	}
	return nil, false
}

func fieldOf(entry any, name string) any {
	table, _ := entry.(map[string]any)
	return table[name]
}

// entryID names an entry. Charts repeat keys, such as the name of a variable, so it also counts them.
type entryID struct {
	key string
	nth int
}

// entries is a list by the IDs of its entries.
type entries struct {
	order []entryID
	byID  map[entryID]any
}

func entriesOf(value any, keys []string) entries {
	list, _ := value.([]any)
	found := entries{byID: make(map[entryID]any, len(list))}
	for _, entry := range list {
		id := entryID{key: keyOf(entry, keys)}
		for found.has(id) {
			id.nth++
		}
		found.order, found.byID[id] = append(found.order, id), entry
	}
	return found
}

func (e entries) has(id entryID) bool {
	_, found := e.byID[id]
	return found
}

func keyOf(entry any, keys []string) string {
	if isScalar(entry) {
		return fmt.Sprint(entry)
	}
	var key strings.Builder
	for _, name := range keys {
		value := fieldOf(entry, name)
		if name == "protocol" && isBlank(value) {
			value = "TCP"
		}
		key.WriteString(strconv.Quote(fmt.Sprint(value)))
	}
	return key.String()
}

// statedKeys leaves out a key that a manifest leaves to a default which is not known here.
func statedKeys(f field, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(name string) bool {
		return name != "protocol" && slices.ContainsFunc(append([]any{f.want}, f.before...), func(side any) bool {
			list, _ := side.([]any)
			return slices.ContainsFunc(list, func(entry any) bool { return fieldOf(entry, name) == nil })
		})
	})
}

// managedName returns how managed fields name an entry.
func managedName(entry any, keys []string) string {
	prefix, key := "v:", entry
	if !isScalar(entry) {
		table := map[string]any{}
		for _, name := range keys {
			table[name] = fieldOf(entry, name)
		}
		prefix, key = "k:", table
	}
	encoded, _ := json.Marshal(key) // It came from JSON.
	return prefix + string(encoded)
}

// list merges a keyed list entry by entry.
func (m *merger) list(f field, keys []string) (any, bool) {
	stated := statedKeys(f, keys)
	want, have := entriesOf(f.want, stated), entriesOf(f.have, stated)
	var before []entries
	for _, list := range f.before {
		before = append(before, entriesOf(list, stated))
	}
	entryAt := func(i int, id entryID) field {
		entry := field{path: f.path + "[" + strconv.Itoa(i) + "]", want: want.byID[id], have: have.byID[id]}
		if stored, _ := f.stored.([]any); entry.want != nil && i < len(stored) {
			entry.stored = stored[i]
		}
		for _, list := range before {
			entry.before = append(entry.before, list.byID[id])
		}
		if entry.have != nil {
			entry.owners = f.owners.at(managedName(entry.have, keys), true)
		}
		return entry
	}

	merged, changed := map[entryID]any{}, false
	reorder := slices.ContainsFunc(before, func(list entries) bool { return !slices.Equal(list.order, want.order) })
	for i, id := range want.order {
		entry := entryAt(i, id)
		value, differs := m.value(entry)
		if differs && m.Overwrite {
			value = entry.want
		}
		merged[id], changed, reorder = value, changed || differs, reorder || differs && entry.have == nil
	}
	for i, id := range have.order {
		if !want.has(id) {
			value, differs := m.extraEntry(entryAt(i, id), want.has(entryID{key: id.key}))
			merged[id], changed = value, changed || differs
		}
	}
	order := have.order
	if reorder {
		order = inManifestOrder(want, have)
	}
	list := []any{}
	for _, id := range order {
		if merged[id] != nil {
			list = append(list, merged[id])
		}
	}
	return list, changed || !equal(list, f.have)
}

// extraEntry decides on a live entry that the manifest lacks. Others may add entries, but not one that overrides ours.
func (m *merger) extraEntry(entry field, repeatsOurKey bool) (any, bool) {
	switch {
	case entry.wasSet():
		return nil, true
	case repeatsOurKey && entry.owners.includeStranger():
		return m.drifted(entry, false)
	}
	return entry.have, false
}

// inManifestOrder puts the manifest's entries in its order. Other entries go after them, unless they led the list.
func inManifestOrder(want, have entries) []entryID {
	first := max(0, slices.IndexFunc(have.order, want.has))
	return slices.Concat(have.order[:first], want.order, slices.DeleteFunc(slices.Clone(have.order[first:]), want.has))
}
