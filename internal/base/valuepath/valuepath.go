// Package valuepath names one value within tables of decoded JSON, such as a spec.
package valuepath

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Path is the keys that lead to a value. It does not lead into lists.
type Path []string

const maxKeys = 64

var (
	key    = regexp.MustCompile(`(\\\.|[^.\\\[\]\s])+`)
	syntax = regexp.MustCompile(`^` + key.String() + `(\.` + key.String() + `)*$`)
)

// Parse reads keys with dots between them. As for helm --set, a dot within a key has a backslash before it.
func Parse(text string) (Path, error) {
	path := key.FindAllString(text, maxKeys+1)
	if len(path) > maxKeys || !syntax.MatchString(text) {
		return nil, fmt.Errorf(`%.64q is not a path such as auth.password or labels.example\.com/team; it cannot lead into a list`, text)
	}
	for i := range path {
		path[i] = strings.ReplaceAll(path[i], `\.`, ".")
	}
	return path, nil
}

func (p Path) String() string {
	keys := make([]string, len(p))
	for i := range p {
		keys[i] = strings.ReplaceAll(p[i], ".", `\.`)
	}
	return strings.Join(keys, ".")
}

// Parent returns the path of the table that holds the value.
func (p Path) Parent() Path { return slices.Clip(p[:len(p)-1]) }

// Child returns the path of a key in the table at p.
func (p Path) Child(key string) Path { return append(slices.Clip(p), key) }

// Overlaps reports whether one path is the other, or leads into it.
func (p Path) Overlaps(other Path) bool {
	shared := min(len(p), len(other))
	return shared > 0 && slices.Equal(p[:shared], other[:shared])
}

// Get returns the value, which may be a null that is there. An empty path leads to the table itself.
func (p Path) Get(table map[string]any) (value any, found bool) {
	value = table
	for _, key := range p {
		inner, _ := value.(map[string]any)
		if value, found = inner[key]; !found {
			return nil, false
		}
	}
	return value, true
}

// Set stores a value, and makes the tables on the way. It changes nothing and returns false if something else is in the place of one.
func (p Path) Set(table map[string]any, value any) bool {
	for _, key := range p.Parent() {
		if table[key] == nil {
			table[key] = map[string]any{}
		}
		inner, isTable := table[key].(map[string]any)
		if !isTable {
			return false
		}
		table = inner
	}
	table[p[len(p)-1]] = value
	return true
}

// Take removes the value and returns it. The tables that this leaves empty go too.
func (p Path) Take(table map[string]any) (value any, found bool) {
	if len(p) == 1 {
		value, found = table[p[0]]
		delete(table, p[0])
		return value, found
	}
	inner, _ := table[p[0]].(map[string]any)
	if value, found = p[1:].Take(inner); found && len(inner) == 0 {
		delete(table, p[0])
	}
	return value, found
}

// Overlay lays top over base, as Helm does with files of values: tables are merged, and anything else is replaced. Base then shares parts of top.
func Overlay(base, top map[string]any) {
	for key, value := range top {
		baseTable, baseIsTable := base[key].(map[string]any)
		if table, isTable := value.(map[string]any); isTable && baseIsTable {
			Overlay(baseTable, table)
		} else {
			base[key] = value
		}
	}
}

// IsDeeperThan reports whether a value has more than so many levels of tables and lists.
func IsDeeperThan(value any, limit int) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			if limit == 0 || IsDeeperThan(item, limit-1) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if limit == 0 || IsDeeperThan(item, limit-1) {
				return true
			}
		}
	}
	return false
}
