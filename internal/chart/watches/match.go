package watches

import (
	"cmp"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Match picks objects by their kind and name.
type Match struct {
	// Group is nil to match the kind in any group.
	Group *string `json:"group"`
	Kind  string  `json:"kind"`
	// Name is empty for every object of the kind. It may be a pattern such as "*-webhook", since names follow the release's.
	Name string `json:"name"`
}

// Matches reports whether it picks an object.
func (m Match) Matches(kind schema.GroupKind, name string) bool {
	named, _ := path.Match(cmp.Or(m.Name, "*"), name) // The pattern was checked when it was loaded.
	return named && m.Kind == kind.Kind && (m.Group == nil || *m.Group == kind.Group)
}

func (m Match) check(key string) error {
	if m.Kind == "" {
		return fmt.Errorf("%s: kind is required", key)
	}
	if _, err := path.Match(m.Name, ""); err != nil {
		return fmt.Errorf("%s: name %q is not a name or a pattern such as *-webhook", key, m.Name)
	}
	return nil
}
