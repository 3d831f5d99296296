package drift

import (
	"strconv"
	"strings"

	"example.com/webapp-operator/internal/cluster/manifest"
)

// Ignores reports whether repair leaves the whole object alone.
func (r Release) Ignores(ref manifest.Ref) bool {
	_, whole := r.ignored(ref)
	return whole
}

func (r Release) ignored(ref manifest.Ref) (pointers []string, whole bool) {
	for _, rule := range r.Ignore {
		if rule.Matches(ref.GVK().GroupKind(), ref.Name) {
			pointers, whole = append(pointers, rule.Paths...), whole || len(rule.Paths) == 0
		}
	}
	return pointers, whole
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// concede makes desired agree with live at a JSON pointer.
func concede(desired, live any, pointer string) {
	step, rest, deeper := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
	step = unescapePointer.Replace(step)
	switch want := desired.(type) {
	case map[string]any:
		have, _ := live.(map[string]any)
		if deeper {
			concede(want[step], have[step], "/"+rest)
		} else if value, ok := have[step]; ok {
			want[step] = value
		} else {
			delete(want, step)
		}
	case []any:
		have, _ := live.([]any)
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(want) || i >= len(have) {
			return
		}
		if deeper {
			concede(want[i], have[i], "/"+rest)
		} else {
			want[i] = have[i]
		}
	}
}
