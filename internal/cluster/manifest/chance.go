package manifest

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// SameBeyondChance reports whether stored objects are those of a render, but for the
// values in which two renders of the same inputs differ, such as random passwords.
func SameBeyondChance(stored, first, second []Object) bool {
	storedSet, secondSet := SetOf(stored), SetOf(second)
	return len(stored) == len(first) && !slices.ContainsFunc(first, func(obj Object) bool {
		old, found := storedSet[obj.ID()]
		if !found || bytes.Equal(old.JSON, obj.JSON) {
			return !found
		}
		var values [3]any
		for i, data := range [][]byte{old.JSON, obj.JSON, secondSet[obj.ID()].JSON} {
			if json.Unmarshal(data, &values[i]) != nil {
				return true
			}
		}
		return !sameBeyondChance(values[0], values[1], values[2])
	})
}

func sameBeyondChance(stored, first, second any) bool {
	if reflect.DeepEqual(first, second) {
		return reflect.DeepEqual(stored, first)
	}
	switch first := first.(type) {
	case map[string]any:
		old, _ := stored.(map[string]any)
		again, _ := second.(map[string]any)
		return len(old) == len(first) && !slices.ContainsFunc(slices.Collect(maps.Keys(first)), func(key string) bool {
			return !sameBeyondChance(old[key], first[key], again[key])
		})
	case []any:
		old, _ := stored.([]any)
		again, _ := second.([]any)
		return len(again) != len(first) || sameItems(old, first, again)
	case string:
		// A whole file may be one value, with a password on one of its lines.
		old, isText := stored.(string)
		again, _ := second.(string)
		lines, linesAgain := strings.Split(first, "\n"), strings.Split(again, "\n")
		return isText && (len(lines) == 1 || len(lines) != len(linesAgain) || sameItems(strings.Split(old, "\n"), lines, linesAgain))
	}
	return true
}

func sameItems[T any](stored, first, second []T) bool {
	if len(stored) != len(first) {
		return false
	}
	for i := range first {
		if !sameBeyondChance(stored[i], first[i], second[i]) {
			return false
		}
	}
	return true
}
