package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Limits on a resource's values. A release must fit a Secret of 1 MiB.
const (
	MaxValuesDepth = 64
	MaxValuesBytes = 1 << 20
)

// EncodeValues returns values as canonical JSON, or says which limit they exceed.
func (c *Chart) EncodeValues(values map[string]any) ([]byte, error) {
	if deeperThan(values, MaxValuesDepth) {
		return nil, fmt.Errorf("values are nested more than %d levels deep", MaxValuesDepth)
	}
	encoded, err := json.Marshal(values)
	if err != nil {
		return nil, fmt.Errorf("encode values: %w", err)
	}
	if len(encoded) > MaxValuesBytes {
		return nil, fmt.Errorf("values take %d bytes, and the limit is %d", len(encoded), MaxValuesBytes)
	}
	if !c.usesTpl {
		return encoded, nil
	}
	if path := selfRendering(values); path != "" {
		return nil, fmt.Errorf("%s calls tpl and is named by a value that does, which can recurse without end", path)
	}
	return encoded, nil
}

// DecodeValues returns a fresh copy of the values that EncodeValues was given.
func DecodeValues(encoded []byte) (values map[string]any, err error) {
	err = utiljson.Unmarshal(encoded, &values)
	return values, err
}

var callsTpl = regexp.MustCompile(`\{\{[^}]*\btpl\b`)

// selfRendering finds a value that tpl could render within itself. Helm bounds
// include but not tpl, and a stack overflow cannot be recovered from.
func selfRendering(values map[string]any) string {
	callers := map[string]string{}
	var visit func(path string, value any)
	visit = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				visit(path+"."+key, item)
			}
		case []any:
			for _, item := range value {
				visit(path, item)
			}
		case string:
			if strings.Contains(value, "tpl") && callsTpl.MatchString(value) {
				callers[path] += value
			}
		}
	}
	visit(".Values", values)
	text := strings.Join(slices.Collect(maps.Values(callers)), " ")
	for _, path := range slices.Sorted(maps.Keys(callers)) {
		if named, _ := regexp.MatchString(regexp.QuoteMeta(path)+`\b`, text); named {
			return path
		}
	}
	return ""
}

func deeperThan(value any, limit int) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			if limit == 0 || deeperThan(item, limit-1) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if limit == 0 || deeperThan(item, limit-1) {
				return true
			}
		}
	}
	return false
}

// CopyValues returns a deep copy of values that came from JSON or YAML.
func CopyValues(values map[string]any) map[string]any { return runtime.DeepCopyJSON(values) }
