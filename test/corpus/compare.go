package main

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// expectation is two renders of the same inputs by the helm CLI. Where they differ, as in
// a random password or a certificate, anything is right. Everywhere else only what they say is.
type expectation struct{ first, second release }

func (e expectation) check(got release) error {
	first, second, ours := e.first.documents(), e.second.documents(), got.documents()
	if len(first) != len(second) {
		return errors.New("helm's own two renders have different numbers of documents")
	}
	for i, want := range first {
		if i == len(ours) {
			return fmt.Errorf("%s is missing", title(want))
		}
		if err := differDocuments(want, second[i], ours[i]); err != nil {
			return fmt.Errorf("%s is not helm's: %w", title(want), err)
		}
	}
	if len(ours) > len(first) {
		return fmt.Errorf("helm does not render %s", title(ours[len(first)]))
	}
	return nil
}

var separator = regexp.MustCompile(`(?m)^---$\n?`)

// documents returns the manifest's documents and then the hooks, in their order.
func (r release) documents() []string {
	documents := slices.DeleteFunc(separator.Split(r.Manifest, -1), func(document string) bool { return document == "" })
	for _, hook := range r.Hooks {
		documents = append(documents, fmt.Sprintf("# Source: a hook on %s\n%s", strings.Join(hook.Events, ","), hook.Manifest))
	}
	return documents
}

func title(document string) string {
	line, _, _ := strings.Cut(document, "\n")
	return strings.TrimPrefix(line, "# Source: ")
}

func differDocuments(first, second, got string) error {
	if first == second {
		return differ("", first, second, got)
	}
	var trees [3]any
	for i, text := range []string{first, second, got} {
		if err := yaml.Unmarshal([]byte(text), &trees[i]); err != nil {
			return err
		}
	}
	return differ("", trees[0], trees[1], trees[2])
}

// differ returns the first place where first and second agree, and got does not agree with them.
func differ(path string, first, second, got any) error {
	if reflect.DeepEqual(first, got) {
		return nil
	}
	a, b, c := split(first), split(second), split(got)
	sameParts := func(x, y []part) bool {
		return x != nil && slices.EqualFunc(x, y, func(p, q part) bool { return p.name == q.name })
	}
	switch {
	case sameParts(a, b) && sameParts(a, c):
		for i := range a {
			if err := differ(path+a[i].name, a[i].value, b[i].value, c[i].value); err != nil {
				return err
			}
		}
		return nil
	case sameParts(a, b) && !isText(first), reflect.DeepEqual(first, second):
		return mismatch(path, first, got)
	}
	return nil
}

func mismatch(path string, want, got any) error {
	// Texts of different lengths are told by the first line in which they differ.
	if isText(want) && isText(got) && split(want) != nil {
		wantLines, gotLines := strings.Split(want.(string), "\n"), strings.Split(got.(string), "\n")
		for i := range min(len(wantLines), len(gotLines)) {
			if wantLines[i] != gotLines[i] {
				return fmt.Errorf("%s line %d is %.120q, want %.120q", path, i+1, gotLines[i], wantLines[i])
			}
		}
	}
	return fmt.Errorf("%s is %.200s, want %.200s", path, fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

// part is a field of a map, an item of a list or a line of a text.
type part struct {
	name  string
	value any
}

func split(value any) (parts []part) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, part{"." + key, value[key]})
		}
	case []any:
		for i, item := range value {
			parts = append(parts, part{fmt.Sprintf("[%d]", i), item})
		}
	case string:
		if lines := strings.Split(value, "\n"); len(lines) > 1 {
			for i, line := range lines {
				parts = append(parts, part{fmt.Sprint(" line ", i+1), line})
			}
		}
	}
	return parts
}
