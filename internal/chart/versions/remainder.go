package versions

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/valuepath"
)

// remainders is the annotation annotation.Unconverted: for each other version, what converting to it would not bring back.
type remainders map[string]remainder

type remainder struct {
	Fields   []lostField `json:"fields,omitempty"`
	Failures []failure   `json:"failures,omitempty"`
	// TooLarge says that the fields did not fit into the annotations. It stays until someone removes it.
	TooLarge bool `json:"tooLarge,omitempty"`
}

// lostField is one that a round trip changes.
type lostField struct {
	Path valuepath.Path `json:"path"`
	// Was is its value, and Becomes what the round trip makes of it. Each is nil where the field is absent.
	// If it has become anything else, someone has edited it in the other version, and that counts.
	Was     json.RawMessage `json:"was,omitempty"`
	Becomes json.RawMessage `json:"becomes,omitempty"`
	// Within is how many keys of Path lead to a table that the other version shows. Deleting that table there deletes the field too.
	Within int `json:"within,omitempty"`
}

// failure is a field that the converted spec lacks, because its value could not be converted.
type failure struct {
	Path    valuepath.Path `json:"path"`
	Message string         `json:"message"`
}

// remaindersOf takes a damaged annotation for an empty one, since a conversion must not fail.
func remaindersOf(annotations map[string]string) remainders {
	var found remainders
	if json.Unmarshal([]byte(annotations[annotation.Unconverted]), &found) != nil || found == nil {
		return remainders{}
	}
	return found
}

// replace drops the remainder that was just restored, and keeps the one that was just left.
func (r remainders) replace(restored, left string, next remainder) {
	next.TooLarge = r[restored].TooLarge || r[left].TooLarge
	delete(r, restored)
	if r[left] = next; len(next.Fields) == 0 && len(next.Failures) == 0 && !next.TooLarge {
		delete(r, left)
	}
}

// storeIn keeps the annotations within the API server's limit, past which it would refuse every list that has the object.
func (r remainders) storeIn(obj *unstructured.Unstructured) {
	marks := remainders{}
	for version := range r {
		marks[version] = remainder{TooLarge: true}
	}
	for _, content := range []remainders{r, marks, nil} {
		annotations := map[string]string{}
		maps.Copy(annotations, obj.GetAnnotations())
		if annotations[annotation.Unconverted] = string(encode(content, true)); len(content) == 0 {
			delete(annotations, annotation.Unconverted)
		}
		if len(annotations) == 0 {
			annotations = nil
		}
		if obj.SetAnnotations(annotations); apivalidation.ValidateAnnotationsSize(annotations) == nil {
			return
		}
	}
}

// Failure returns why a resource of the chart's version is not all that was asked for in another, or "". Spec is seldom needed.
func Failure(annotations map[string]string, spec func() map[string]any) string {
	if annotations[annotation.Unconverted] == "" {
		return ""
	}
	all := remaindersOf(annotations)
	for _, version := range slices.Sorted(maps.Keys(all)) {
		if all[version].TooLarge {
			return "A part of the spec was lost between two versions, because it did not fit into an annotation. " +
				"Write the whole spec in the newest version, and remove the annotation " + annotation.Unconverted
		}
		for _, failed := range all[version].Failures {
			if _, isSet := failed.Path.Get(spec()); !isSet {
				return "Version " + version + "'s " + failed.Message
			}
		}
	}
	return ""
}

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

// restore puts back into converted what was lost, unless it has been edited in shown, the spec that it was converted from.
func (r remainder) restore(converted, shown map[string]any) {
	for _, field := range r.Fields {
		// Anyone who may write the object may write the annotation.
		if field.Within < 0 || field.Within >= len(field.Path) || !isTable(field.Path[:field.Within], shown) {
			continue
		}
		var was any
		_ = utiljson.Unmarshal(field.Was, &was) // It is either JSON or absent.
		switch now, isThere := field.Path.Get(converted); {
		case !bytes.Equal(encode(now, isThere), field.Becomes):
			field.restoreItems(now, was)
		case field.Was == nil:
			field.Path.Take(converted)
		default:
			field.Path.Set(converted, was)
		}
	}
}

// restoreItems puts back the items of an edited list that are themselves unchanged, wherever in it they now are.
func (f lostField) restoreItems(now, was any) {
	var became []json.RawMessage
	items, _ := now.([]any)
	originals, _ := was.([]any)
	if json.Unmarshal(f.Becomes, &became) != nil || len(became) != len(originals) {
		return
	}
	for i, item := range items {
		encoded := encode(item, true)
		if j := slices.IndexFunc(became, func(old json.RawMessage) bool { return bytes.Equal(old, encoded) }); j >= 0 {
			items[i], became[j] = originals[j], nil
		}
	}
}
