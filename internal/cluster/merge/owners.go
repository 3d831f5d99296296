package merge

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// claim is one manager's part of the managed fields, at one place in the object.
type claim struct {
	manager string
	ours    bool
	// fields is in the format FieldsV1. It is empty where the manager owns a value as a whole.
	fields gjson.Result
	// members is fields by name, once decoded.
	members map[string]gjson.Result
}

// owners is the managers that have set a field, or something within it.
type owners []claim

// parseManagers reads metadata.managedFields. Writes to status cannot touch what a manifest sets.
func parseManagers(managed []byte, ourName string) owners {
	var all owners
	for _, entry := range gjson.ParseBytes(managed).Array() {
		if manager := entry.Get("manager").Str; entry.Get("subresource").Str != "status" {
			all = append(all, claim{manager: manager, ours: manager == ourName, fields: entry.Get("fieldsV1")})
		}
	}
	return all
}

func (o owners) decode() owners {
	for i := range o {
		o[i].members = o[i].fields.Map()
	}
	return o
}

// at returns the owners of a member. Whoever owns a value as a whole owns its members, but only those that
// exist: a table that has lost its last field looks the same as one that is owned whole.
func (o owners) at(member string, exists bool) owners {
	var within owners
	for _, c := range o {
		if fields, found := c.members[member]; found || exists && len(c.members) == 0 {
			within = append(within, claim{manager: c.manager, ours: c.ours, fields: fields})
		}
	}
	return within.decode()
}

// areOurs reports whether we have set the field, and nobody else has.
func (o owners) areOurs() bool { return len(o) > 0 && o.other() == "" }

// other returns a manager other than us, or "".
func (o owners) other() string {
	if i := slices.IndexFunc(o, func(c claim) bool { return !c.ours }); i >= 0 {
		return o[i].manager
	}
	return ""
}

// includeStranger reports whether a manager is no client of Helm's, and so did not just write a manifest.
func (o owners) includeStranger() bool {
	return slices.ContainsFunc(o, func(c claim) bool { return !c.ours && !strings.Contains(strings.ToLower(c.manager), "helm") })
}

// areWhole reports whether the value is owned as one, with no owners of its members.
func (o owners) areWhole() bool {
	return !slices.ContainsFunc(o, func(c claim) bool { return len(c.members) > 0 })
}

// listKeys returns the fields by which the API server tells a list's entries apart, if it does.
func (o owners) listKeys() (keys []string, keyed bool) {
	for _, c := range o {
		for member := range c.members {
			var key map[string]json.RawMessage
			if text, isKey := strings.CutPrefix(member, "k:"); isKey && json.Unmarshal([]byte(text), &key) == nil {
				return slices.Sorted(maps.Keys(key)), true
			}
			if strings.HasPrefix(member, "v:") {
				return nil, true
			}
		}
	}
	return nil, false
}
