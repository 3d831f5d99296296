package redact

import (
	"regexp"
	"sort"
	"strings"
)

// fold is what YAML puts in place of a space when it breaks a long line, as it is and within quotes.
var fold = regexp.MustCompile(`(\n|\\n) +`)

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
	for _, span := range fold.FindAllStringIndex(original, -1) {
		text.WriteString(original[from:span[0]])
		u.spaces, u.ends, from = append(u.spaces, text.Len()), append(u.ends, span[1]), span[1]
		text.WriteByte(' ')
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
