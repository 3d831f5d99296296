package versions

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/valuepath"
)

// remainder is one thing that a conversion from Version has left over. Just one of its other fields is set.
//
// Each is an annotation of its own. Server-side apply converts an object to each version that manages some of it, and
// tells by the keys there what to remove. Within one annotation, a field that the applier has dropped would come back.
type remainder struct {
	Version string     `json:"version"`
	Lost    *lostField `json:"lost,omitempty"`
	Failed  *failure   `json:"failed,omitempty"`
	// TooLarge says that remainders did not fit into the annotations. It stays until someone removes it.
	TooLarge bool `json:"tooLarge,omitempty"`
}

// failure is a field that the converted spec lacks, because its value could not be converted.
type failure struct {
	Path    valuepath.Path `json:"path"`
	Message string         `json:"message"`
}

func (r remainder) key() string {
	switch {
	case r.Lost != nil:
		return annotation.Unconverted + digest.Of(append([]string{"lost", r.Version}, r.Lost.Path...)...)[:16]
	case r.Failed != nil:
		return annotation.Unconverted + digest.Of(append([]string{"failed", r.Version}, r.Failed.Path...)...)[:16]
	}
	return annotation.Unconverted + "too-large"
}

func isRemainder(name, _ string) bool { return strings.HasPrefix(name, annotation.Unconverted) }

// remaindersOf passes over a damaged annotation, since a conversion must not fail.
func remaindersOf(annotations map[string]string) (found []remainder) {
	for name, text := range annotations {
		if !isRemainder(name, text) {
			continue
		}
		if each := new(remainder); json.Unmarshal([]byte(text), each) == nil && each.key() == name {
			found = append(found, *each)
		}
	}
	slices.SortFunc(found, func(a, b remainder) int { return strings.Compare(a.key(), b.key()) })
	return found
}

// store replaces the remainders of obj. It keeps within the API server's limit, past which that would refuse every list that has the object.
func store(obj *unstructured.Unstructured, remainders []remainder) {
	for _, content := range [][]remainder{remainders, {{TooLarge: true}}, nil} {
		annotations := map[string]string{}
		maps.Copy(annotations, obj.GetAnnotations())
		maps.DeleteFunc(annotations, isRemainder)
		for _, each := range content {
			annotations[each.key()] = string(encode(each, true))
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
	for _, each := range remaindersOf(annotations) {
		if each.TooLarge {
			return "A part of the spec was lost between two versions, because it did not fit into the annotations. " +
				"Write the whole spec in the newest version, and remove the annotation " + each.key()
		}
		if each.Failed == nil {
			continue
		}
		if _, isSet := each.Failed.Path.Get(spec()); !isSet {
			return "Version " + each.Version + "'s " + each.Failed.Message
		}
	}
	return ""
}
