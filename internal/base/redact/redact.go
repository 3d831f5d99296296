// Package redact keeps Secret data out of what people can read: status, events,
// logs and the webhook's answers.
package redact

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"index/suffixarray"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unique"
)

// Mask stands where data was.
const Mask = "[redacted]"

// Text shorter than this is masked only as a whole word, or little of a message would be left.
const shortText = 6

// Secrets collects secret text, to mask it wherever it turns up. The zero value
// is ready, and safe for concurrent use.
//
// It holds each text once, however many releases have read it, and works its spellings out only when there is something to mask.
type Secrets struct {
	mu    sync.Mutex
	known map[unique.Handle[string]]bool
	// words holds the short texts that are never taken for chance.
	words map[string]bool
}

// Add marks text as secret.
func (s *Secrets) Add(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[unique.Handle[string]]bool{}
	}
	s.known[unique.Make(text)] = true
}

// leastValue is the length below which a value cannot be kept secret: it would be guessed, and masking it would garble every count.
const leastValue = 3

// AddValue is Add for text that a chart was given as a value. That is meant to turn up in its objects, so even a short one is no chance there.
func (s *Secrets) AddValue(text string) {
	s.Add(text)
	if word := strings.TrimSpace(text); leastValue <= len(word) && len(word) < shortText {
		s.Add(word)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.words == nil {
			s.words = map[string]bool{}
		}
		s.words[word], s.words[base64.StdEncoding.EncodeToString([]byte(text))] = true, true
	}
}

// AddAll marks as secret all that other knows.
func (s *Secrets) AddAll(other *Secrets) {
	other.mu.Lock()
	known, words := slices.Collect(maps.Keys(other.known)), slices.Collect(maps.Keys(other.words))
	other.mu.Unlock()
	for _, secret := range known {
		s.Add(secret.Value())
	}
	for _, word := range words {
		s.AddValue(word)
	}
}

// AddSecret marks the data of a Secret as secret.
func (s *Secrets) AddSecret(secret map[string]any) {
	s.addScalars(secret["stringData"])
	data, isTable := secret["data"].(map[string]any)
	if !isTable {
		s.addScalars(secret["data"])
	}
	for _, value := range data {
		text, isText := value.(string)
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err == nil {
			s.Add(string(decoded))
		}
		// The usual base64 is one of its spellings already.
		if !isText || err != nil || base64.StdEncoding.EncodeToString(decoded) != text {
			s.addScalars(value)
		}
	}
}

func (s *Secrets) addScalars(value any) {
	for _, text := range Scalars(value) {
		s.Add(text)
	}
}

// Scalars returns the text of every string and number within decoded JSON, in order.
func Scalars(value any) (texts []string) {
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, Scalars(value[key])...)
		}
	case []any:
		for _, item := range value {
			texts = append(texts, Scalars(item)...)
		}
	default:
		texts = []string{fmt.Sprint(value)}
	}
	return texts
}

var (
	credentialKey = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|(api|access|private).?key`)
	referenceKey  = regexp.MustCompile(`(?i)^existing|(name|ref|file|path)$`)
)

// AddCredentials marks the values whose keys suggest a credential. A render that
// fails gives no Secret to learn from, yet its error may quote what was meant for one.
func (s *Secrets) AddCredentials(values any) {
	for _, text := range Credentials(values) {
		s.Add(text)
	}
}

// Credentials returns the texts within decoded JSON whose keys suggest a credential.
func Credentials(values any) (found []string) {
	switch values := values.(type) {
	case map[string]any:
		for key, value := range values {
			if text, ok := value.(string); ok && IsCredential(key) {
				found = append(found, text)
			}
			found = append(found, Credentials(value)...)
		}
	case []any:
		for _, value := range values {
			found = append(found, Credentials(value)...)
		}
	}
	return found
}

// IsCredential reports whether a key suggests that its value is a credential.
func IsCredential(key string) bool {
	return credentialKey.MatchString(key) && !referenceKey.MatchString(key)
}

// Text returns text with the secrets masked.
func (s *Secrets) Text(text string) string { return s.mask(s.maskParserQuotes(text), true) }

// LongText is Text for a message that quotes nothing, where a short secret that turns up is chance.
func (s *Secrets) LongText(text string) string { return s.mask(s.maskParserQuotes(text), false) }

// Span is the start and the end of a part of a text.
type Span [2]int

// Find returns one place in text for each secret that it holds, but for the short ones.
func (s *Secrets) Find(text string) (spans []Span) {
	for secret, at := range s.within(text) {
		if len(secret) >= shortText {
			spans = append(spans, Span{at, at + len(secret)})
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return slices.Compare(a[:], b[:]) })
	return spans
}

// within returns the spellings that text holds, each with a place where it is.
func (s *Secrets) within(text string) map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, search := map[string]int{}, searcher(text)
	folded := sync.OnceValue(func() *unfolded { return unfold(text) })
	for secret := range s.known {
		for spelling := range spellings(secret.Value(), len(text)) {
			if _, isFound := found[spelling]; isFound {
				continue
			}
			if at := search(spelling, 1); len(at) > 0 {
				found[spelling] = at[0]
			}
			if len(spelling) >= shortText && strings.Contains(spelling, " ") {
				folded().addTo(found, spelling)
			}
		}
	}
	return found
}

// searcher returns a function that finds so many places of a part in one text, or for -1 all.
// A Secret can have a hundred thousand lines, so after many searches it builds an index.
func searcher(text string) func(part string, most int) []int {
	const plainSearches = 1000
	searches, index := 0, sync.OnceValue(func() *suffixarray.Index { return suffixarray.New([]byte(text)) })
	return func(part string, most int) (places []int) {
		if searches++; searches > plainSearches {
			return index().Lookup([]byte(part), most)
		}
		for from := 0; len(places) != most; {
			at := strings.Index(text[from:], part)
			if at < 0 {
				break
			}
			places, from = append(places, from+at), from+at+len(part)
		}
		return places
	}
}

func (s *Secrets) mask(text string, shortToo bool) string {
	var replacements, short []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(maps.Keys(s.within(text)), longestFirst) {
		if len(secret) >= shortText {
			replacements = append(replacements, secret, Mask)
		} else if shortToo || s.isWord(secret) {
			short = append(short, secret)
		}
	}
	if len(replacements) > 0 {
		text = strings.NewReplacer(replacements...).Replace(text)
	}
	for _, secret := range short {
		text = maskWord(text, secret)
	}
	return text
}

func (s *Secrets) isWord(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.words[text]
}

func maskWord(text, word string) string {
	var out strings.Builder
	start := 0
	for {
		at := strings.Index(text[start:], word)
		if at < 0 {
			return out.String() + text[start:]
		}
		at += start
		end := at + len(word)
		out.WriteString(text[start:at])
		if isWordByte(text, at-1) || isWordByte(text, end) {
			out.WriteString(word)
		} else {
			out.WriteString(Mask)
		}
		start = end
	}
}

func isWordByte(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
