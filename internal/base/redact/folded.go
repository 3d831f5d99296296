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
	original, text string
	index          func(string) int
	// spaces is where in text each fold has become a space, and ends where it ends in the original.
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
	u.text = text.String() + original[from:]
	u.index = searcher(u.text)
	return u
}

// addTo adds each spelling that the original has of a secret, with its place.
func (u *unfolded) addTo(found map[string]int, secret string) {
	if len(u.spaces) == 0 || u.index(secret) < 0 {
		return
	}
	for from := 0; ; {
		at := strings.Index(u.text[from:], secret)
		if at < 0 {
			return
		}
		start := u.inOriginal(from + at)
		from += at + len(secret)
		found[u.original[start:u.inOriginal(from)]] = start
	}
}

func (u *unfolded) inOriginal(at int) int {
	if last := sort.SearchInts(u.spaces, at) - 1; last >= 0 {
		return u.ends[last] + at - u.spaces[last] - 1
	}
	return at
}
