// Package redact keeps Secret data out of what people can read: status, events,
// logs and the webhook's answers.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	goyaml "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

// Mask stands where data was.
const Mask = "[redacted]"

// Text shorter than this is masked only as a whole word, or little of a message would be left.
const shortText = 6

// Secrets collects secret text, to mask it wherever it turns up. The zero value
// is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.Mutex
	known map[string]bool
}

// Add marks text as secret, in each spelling that an error may quote it in.
func (s *Secrets) Add(text string) {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	encoded, _ := json.Marshal(text) // A string always encodes.
	inJSON := inner(string(encoded))
	spellings := []string{
		text, base64.StdEncoding.EncodeToString([]byte(text)), inJSON, inner(strconv.Quote(text)),
		inner(strconv.Quote(inJSON)), // The API server quotes a whole object that it cannot decode.
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortText {
			spellings = append(spellings, line)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[string]bool{}
	}
	for _, spelling := range spellings {
		if strings.TrimSpace(spelling) != "" {
			s.known[spelling] = true
		}
	}
}

// AddSecret marks the data of a Secret as secret.
func (s *Secrets) AddSecret(secret map[string]any) {
	s.addAll(secret["stringData"])
	s.addAll(secret["data"])
	data, _ := secret["data"].(map[string]any)
	for _, value := range data {
		if decoded, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err == nil {
			s.Add(string(decoded))
		}
	}
}

// addAll marks every scalar within decoded JSON as secret.
func (s *Secrets) addAll(value any) {
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for _, item := range value {
			s.addAll(item)
		}
	case []any:
		for _, item := range value {
			s.addAll(item)
		}
	default:
		s.Add(fmt.Sprint(value))
	}
}

var (
	credentialKey = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|(api|access|private).?key`)
	referenceKey  = regexp.MustCompile(`(?i)^existing|(name|ref|file|path)$`)
)

// AddCredentials marks the values whose keys suggest a credential. A render that
// fails gives no Secret to learn from, yet its error may quote what was meant for one.
func (s *Secrets) AddCredentials(values any) {
	switch values := values.(type) {
	case map[string]any:
		for key, value := range values {
			if text, ok := value.(string); ok && IsCredential(key) {
				s.Add(text)
			}
			s.AddCredentials(value)
		}
	case []any:
		for _, value := range values {
			s.AddCredentials(value)
		}
	}
}

// IsCredential reports whether a key suggests that its value is a credential.
func IsCredential(key string) bool {
	return credentialKey.MatchString(key) && !referenceKey.MatchString(key)
}

// Text returns text with the secrets masked.
func (s *Secrets) Text(text string) string { return s.mask(text, true) }

func (s *Secrets) mask(text string, shortToo bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(maps.Keys(s.known), longestFirst) {
		switch {
		case !strings.Contains(text, secret):
		case len(secret) >= shortText:
			text = strings.ReplaceAll(text, secret, Mask)
		case shortToo:
			text = maskWord(text, secret)
		}
	}
	return text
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

// splitDocuments cuts a manifest into documents, and the separators and source comments before them.
func splitDocuments(text string) (heads, documents []string) {
	head, body, offset := 0, 0, 0
	for line := range strings.Lines(text) {
		switch {
		case strings.TrimRight(line, " \t\r\n") == "---":
			heads, documents = append(heads, text[head:body]), append(documents, text[body:offset])
			head, body = offset, offset+len(line)
		case offset == body && strings.HasPrefix(line, "# Source: "):
			body += len(line)
		}
		offset += len(line)
	}
	return append(heads, text[head:body]), append(documents, text[body:])
}

// Manifest returns a rendered manifest with the data of its Secrets masked,
// there and wherever else it was copied to. Other documents keep their text.
func (s *Secrets) Manifest(text string) string {
	heads, documents := splitDocuments(text)
	var out strings.Builder
	for i, document := range documents {
		out.WriteString(heads[i])
		out.WriteString(s.maskDocument(document))
	}
	return s.mask(out.String(), false)
}

func (s *Secrets) maskDocument(document string) string {
	if !strings.Contains(document, "Secret") {
		return document
	}
	var content map[string]any
	if err := yaml.Unmarshal([]byte(document), &content); err != nil {
		return "# " + Mask + "\n"
	}
	if !s.MaskObject(content) {
		return document
	}
	masked, _ := goyaml.Marshal(content) // It was just decoded.
	return string(masked)
}

// MaskObject masks the data of a Secret, or of those in a List, and remembers
// it as secret. It reports whether obj holds a Secret.
func (s *Secrets) MaskObject(obj map[string]any) (found bool) {
	items, _ := obj["items"].([]any)
	for _, item := range items {
		if item, ok := item.(map[string]any); ok && s.MaskObject(item) {
			found = true
		}
	}
	if obj["kind"] != "Secret" {
		return found
	}
	s.AddSecret(obj)
	for _, field := range []string{"data", "stringData"} {
		data, _ := obj[field].(map[string]any)
		for key := range data {
			data[key] = Mask
		}
	}
	return true
}
