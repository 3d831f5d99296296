package versions

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/webapp-operator/internal/base/valuepath"
)

// lostField is one that a round trip changes.
type lostField struct {
	Path valuepath.Path `json:"path"`
	// Was is its value, and Becomes what the round trip makes of it. Each is nil where the field is absent.
	// If it has become anything else, someone has edited it in the other version, and that counts.
	Was     json.RawMessage `json:"was,omitempty"`
	Becomes json.RawMessage `json:"becomes,omitempty"`
	// Defaulted is what it becomes once the other version's defaults have been set, if that differs. It is no edit either.
	Defaulted json.RawMessage `json:"defaulted,omitempty"`
	// Within is how many keys of Path lead to a table that the other version shows. Deleting that table there deletes the field too.
	Within int `json:"within,omitempty"`
}

// maxDepth bounds what is restored. JSON that is nested ten times as deep cannot be encoded, and would break a list.
const maxDepth = 1000

// encode returns canonical JSON, or nil for a value that is not there.
func encode(value any, isThere bool) json.RawMessage {
	if !isThere {
		return nil
	}
	encoded, _ := json.Marshal(value) // All of it was decoded from JSON.
	return encoded
}

// differences returns the fields in which the table back, at path, differs from the original. Shown is the spec in the other version.
func differences(path valuepath.Path, original, back, shown map[string]any) (lost []lostField) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(original)), maps.Keys(back))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		was, wasThere := original[key]
		becomes, isBack := back[key]
		wasTable, _ := was.(map[string]any)
		becomesTable, _ := becomes.(map[string]any)
		field := lostField{Path: path.Child(key), Was: encode(was, wasThere), Becomes: encode(becomes, isBack)}
		switch {
		case bytes.Equal(field.Was, field.Becomes):
		case (len(wasTable) > 0 || !wasThere) && (len(becomesTable) > 0 || !isBack):
			lost = append(lost, differences(field.Path, wasTable, becomesTable, shown)...)
		default:
			for field.Within < len(path) && isTable(path[:field.Within+1], shown) {
				field.Within++
			}
			lost = append(lost, field)
		}
	}
	return lost
}

func isTable(path valuepath.Path, spec map[string]any) bool {
	value, _ := path.Get(spec)
	_, is := value.(map[string]any)
	return is
}

// restore puts the field back into converted, unless it has been edited in shown, the spec that this was converted from.
func (f lostField) restore(converted, shown map[string]any) {
	var was any
	_ = utiljson.Unmarshal(f.Was, &was) // It is either JSON or absent.
	// Anyone who may write the object may write the annotation.
	isSound := 0 <= f.Within && f.Within < len(f.Path) && len(f.Path) <= maxDepth && !valuepath.IsDeeperThan(was, maxDepth)
	if !isSound || !isTable(f.Path[:f.Within], shown) {
		return
	}
	now, isThere := f.Path.Get(converted)
	switch encoded := encode(now, isThere); {
	case !bytes.Equal(encoded, f.Becomes) && (!isThere || !bytes.Equal(encoded, f.Defaulted)):
		restoreItems(now, was, f.Becomes)
		restoreItems(now, was, f.Defaulted)
	case f.Was == nil:
		f.Path.Take(converted)
	default:
		f.Path.Set(converted, was)
	}
}

// restoreItems puts back the items of an edited list that are themselves unchanged, wherever in it they now are.
func restoreItems(now, was any, unedited json.RawMessage) {
	var became []json.RawMessage
	items, _ := now.([]any)
	originals, _ := was.([]any)
	if json.Unmarshal(unedited, &became) != nil || len(became) != len(originals) {
		return
	}
	for i, item := range items {
		encoded := encode(item, true)
		if j := slices.IndexFunc(became, func(old json.RawMessage) bool { return bytes.Equal(old, encoded) }); j >= 0 {
			items[i], became[j] = originals[j], nil
		}
	}
}
