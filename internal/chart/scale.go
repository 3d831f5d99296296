package chart

import (
	"fmt"
	"regexp"
	"strings"
)

// valuePath leads to a value. A step that ends in [] goes through each entry of a list, and tells them apart by their name.
type valuePath []string

var pathSyntax = regexp.MustCompile(`^([\w-]+(\[])?\.)*[\w-]+$`)

func parsePaths(text string) (paths []valuePath, err error) {
	for path := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if !pathSyntax.MatchString(path) {
			return nil, fmt.Errorf("%q is not a path such as replicas, autoscaling.enabled or workers[].replicas", path)
		}
		paths = append(paths, strings.Split(path, "."))
	}
	return paths, nil
}

// HasScale reports whether the chart names values that only scale it.
func (c *Chart) HasScale() bool { return len(c.scale) > 0 }

// SplitScale returns a copy of values without those that only scale the chart, and these by their paths.
func (c *Chart) SplitScale(values map[string]any) (version, scale map[string]any) {
	version, scale = CopyValues(values), map[string]any{}
	for _, path := range c.scale {
		path.take(version, "", scale)
	}
	return version, scale
}

// take moves what the path leads to from table into found.
func (p valuePath) take(table map[string]any, prefix string, found map[string]any) {
	field, isList := strings.CutSuffix(p[0], "[]")
	value, isSet := table[field]
	switch inner, isTable := value.(map[string]any); {
	case !isSet:
	case len(p) == 1:
		found[prefix+field] = value
		delete(table, field)
	case isList:
		for name, entry := range entriesByName(value) {
			p[1:].take(entry, prefix+field+"["+name+"].", found)
		}
	case isTable:
		// A table that held only scale must leave no trace, or setting the first count would be a new version.
		if p[1:].take(inner, prefix+field+".", found); len(inner) == 0 {
			delete(table, field)
		}
	}
}

// WithScale returns a copy of values with the scale of others. An entry of a list that those lack keeps its own.
func (c *Chart) WithScale(values, others map[string]any) map[string]any {
	scaled := CopyValues(values)
	if scaled == nil {
		scaled = map[string]any{}
	}
	for _, path := range c.scale {
		path.copy(scaled, others)
	}
	return scaled
}

func (p valuePath) copy(to, from map[string]any) {
	field, isList := strings.CutSuffix(p[0], "[]")
	switch value, isSet := from[field]; {
	case len(p) == 1 && isSet:
		to[field] = value
	case len(p) == 1:
		delete(to, field)
	case isList:
		sources := entriesByName(value)
		for name, entry := range entriesByName(to[field]) {
			if source, found := sources[name]; found {
				p[1:].copy(entry, source)
			}
		}
	default:
		source, _ := value.(map[string]any)
		inner, isTable := to[field].(map[string]any)
		if !isTable {
			inner = map[string]any{}
		}
		if p[1:].copy(inner, source); len(inner) > 0 {
			to[field] = inner
		} else if isTable && !isSet {
			delete(to, field)
		}
	}
}

func entriesByName(list any) map[string]map[string]any {
	entries := map[string]map[string]any{}
	items, _ := list.([]any)
	for _, item := range items {
		entry, _ := item.(map[string]any)
		if name, ok := entry["name"].(string); ok {
			entries[name] = entry
		}
	}
	return entries
}
