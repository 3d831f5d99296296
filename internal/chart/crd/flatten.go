package crd

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// flatten returns one set of keywords for a schema, with $ref, allOf and the simple
// kinds of choice folded in, and the references that it followed.
func (t *translator) flatten(at place, schema any) (keywords, []string) {
	source, ok := schema.(keywords)
	if t.fields++; !ok || t.fields > maxFields {
		if schema != true {
			t.note(at, "the schema %v cannot be expressed, so any value is accepted", schema)
		}
		return keywords{}, nil
	}
	k := maps.Clone(source)
	parts, _ := k["allOf"].([]any)
	delete(k, "allOf")
	parts = slices.Concat(parts, foldChoice(k, "anyOf"), foldChoice(k, "oneOf"))

	var followed []string
	if ref, ok := k["$ref"].(string); ok {
		delete(k, "$ref")
		if target := t.follow(at, ref); target != nil {
			parts, followed = append(parts, target), []string{ref}
			at.refs = slices.Concat(at.refs, followed)
		}
	}
	for _, part := range parts {
		more, refs := t.flatten(at, part)
		t.merge(at, k, more)
		followed = append(followed, refs...)
	}
	return k, followed
}

// follow returns what a reference points to, or nil with a note.
func (t *translator) follow(at place, ref string) any {
	if slices.Contains(at.refs, ref) {
		t.note(at, "$ref %s contains itself, so any value is accepted here", ref)
		return nil
	}
	target := resolvePointer(t.document, ref)
	if target == nil {
		t.note(at, "$ref %s points to nothing in this file, so any value is accepted", ref)
	}
	return target
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func resolvePointer(document any, ref string) any {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		switch node := document.(type) {
		case keywords:
			document = node[pointerEscapes.Replace(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(node) {
				return nil
			}
			document = node[i]
		default:
			return nil
		}
	}
	return document
}

// foldChoice removes an anyOf or oneOf that is only a choice of types, or of one schema
// and null, and returns what stands for it.
func foldChoice(k keywords, name string) []any {
	options, _ := k[name].([]any)
	var types, others []any
	for _, option := range options {
		if only, _ := option.(keywords); len(only) == 1 && len(strs(only["type"])) == 1 {
			types = append(types, strs(only["type"])[0])
		} else {
			others = append(others, option)
		}
	}
	switch {
	case len(types) > 0 && len(others) == 0:
		others = []any{keywords{"type": types}}
	case len(others) == 1 && slices.Equal(types, []any{"null"}):
		others = append(others, keywords{"nullable": true})
	default:
		return nil
	}
	delete(k, name)
	return others
}

// merge adds the demands of more to k. Where the two cannot be joined, k's stays.
func (t *translator) merge(at place, k, more keywords) {
	for _, name := range slices.Sorted(maps.Keys(more)) {
		value := more[name]
		have, ok := k[name]
		switch {
		case !ok:
			k[name] = value
		case name == "properties":
			k[name] = mergeFields(have, value)
		case name == "required" || name == "x-kubernetes-validations":
			first, _ := have.([]any)
			second, _ := value.([]any)
			k[name] = slices.Concat(first, second)
		case name == "description" || name == "title" || name == "default" || slices.Contains(idleKeywords, name):
		case !reflect.DeepEqual(have, value):
			t.note(at, "a second `%s` cannot be expressed, and is left to Helm", name)
		}
	}
}

func mergeFields(a, b any) keywords {
	first, _ := a.(keywords)
	second, _ := b.(keywords)
	merged := keywords{}
	maps.Copy(merged, first)
	for name, field := range second {
		if have, ok := merged[name]; ok {
			field = keywords{"allOf": []any{have, field}}
		}
		merged[name] = field
	}
	return merged
}
