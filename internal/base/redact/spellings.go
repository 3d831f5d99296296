package redact

import (
	"encoding/base64"
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// spellings yields the ways in which a secret, or one line of it, may be quoted in a text of at most so many bytes.
func spellings(secret string, most int) iter.Seq[string] {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	return func(yield func(string) bool) {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= shortText && !yield(line) {
				return
			}
		}
		if len(secret) > most {
			return
		}
		encoded, _ := json.Marshal(secret) // A string always encodes.
		inJSON := inner(string(encoded))
		for _, spelling := range []string{
			secret, base64.StdEncoding.EncodeToString([]byte(secret)), inJSON, inner(strconv.Quote(secret)),
			inner(strconv.Quote(inJSON)),                                   // The API server quotes a whole object that it cannot decode.
			url.QueryEscape(secret), strings.ReplaceAll(secret, "'", "''"), // YAML doubles a quote within single quotes.
		} {
			if !yield(spelling) {
				return
			}
		}
		for before := range 3 {
			if part := withinBase64(secret, before); len(part) >= shortText && !yield(part) {
				return
			}
		}
	}
}

// withinBase64 returns the characters that depend on the secret alone, in the base64 of a longer text such as
// "user:password". Base64 takes three bytes at a time, so there are three ways for the secret to begin.
func withinBase64(secret string, before int) string {
	const byteBits, characterBits = 8, 6
	encoded := base64.StdEncoding.EncodeToString(append(make([]byte, before), secret...))
	return encoded[(before*byteBits+characterBits-1)/characterBits : (before+len(secret))*byteBits/characterBits]
}

var (
	parserError = regexp.MustCompile(`(?s)\byaml: .*`)
	quotation   = regexp.MustCompile("'[^']+'|`[^`]+`|\"[^\"]+\"")
)

// maskParserQuotes masks the parts of secrets that the YAML parser quotes. Where a chart forgets to quote
// a password such as *word or {word}, the parser takes its first character for syntax and complains of the rest.
func (s *Secrets) maskParserQuotes(text string) string {
	return parserError.ReplaceAllStringFunc(text, func(complaint string) string {
		return quotation.ReplaceAllStringFunc(complaint, func(quoted string) string {
			if s.anyContains(strings.TrimSuffix(quoted[1:len(quoted)-1], "...")) {
				return quoted[:1] + Mask + quoted[:1]
			}
			return quoted
		})
	})
}

func (s *Secrets) anyContains(part string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for secret := range s.known {
		if strings.Contains(secret.Value(), part) {
			return true
		}
	}
	return false
}
