package redact

import (
	"sort"
	"strings"
)

// foldAt returns the length of the fold that text starts with, or 0. A fold is what YAML puts in place
// of a space when it breaks a long line: a line break, as it is or as within quotes, and then spaces.
func foldAt(text string) int {
	rest, isBreak := strings.CutPrefix(text, "\n")
	if !isBreak {
		rest, isBreak = strings.CutPrefix(text, `\n`)
	}
	if !isBreak || !strings.HasPrefix(rest, " ") {
		return 0
	}
	return len(text) - len(strings.TrimLeft(rest, " "))
}

// unfolded is a text with its folds taken out, so that a secret is found wherever its line was broken.
type unfolded struct {
	original string
	search   func(part string, most int) []int
	// spaces is where each fold has become a space, and ends where it ends in the original.
	spaces, ends []int
}

func unfold(original string) *unfolded {
	u := &unfolded{original: original}
	var text strings.Builder
	from := 0
	for at := 0; at < len(original); at = max(at+1, from) {
		if length := foldAt(original[at:]); length > 0 {
			text.WriteString(original[from:at])
			from = at + length
			u.spaces, u.ends = append(u.spaces, text.Len()), append(u.ends, from)
			text.WriteByte(' ')
		}
	}
	u.search = searcher(text.String() + original[from:])
	return u
}

// addTo adds each folded spelling that the original has of a secret, with its place.
func (u *unfolded) addTo(found map[string]int, secret string) {
	if len(u.spaces) == 0 {
		return
	}
	for _, at := range u.search(secret, -1) {
		if start, end := u.inOriginal(at), u.inOriginal(at+len(secret)); end-start != len(secret) {
			found[u.original[start:end]] = start
		}
	}
}

func (u *unfolded) inOriginal(at int) int {
	if last := sort.SearchInts(u.spaces, at) - 1; last >= 0 {
		return u.ends[last] + at - u.spaces[last] - 1
	}
	return at
}
