package redact

import "fmt"

// Value returns decoded JSON with its strings masked by text, which is Text or LongText, and its numbers by the latter.
// It works on values and not on their encoding, whose folding and quoting could disguise a secret.
func (s *Secrets) Value(value any, text func(string) string) any {
	switch value := value.(type) {
	case string:
		return text(value)
	case int64, float64:
		if digits := fmt.Sprint(value); s.LongText(digits) != digits {
			return Mask
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.Value(item, text)
		}
		return items
	case map[string]any:
		table := make(map[string]any, len(value))
		for key, item := range value {
			table[key] = s.Value(item, text)
		}
		return table
	}
	return value
}
