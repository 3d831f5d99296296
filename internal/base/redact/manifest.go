package redact

import (
	"strings"

	goyaml "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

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
