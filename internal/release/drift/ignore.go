package drift

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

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

// filledIn lists the fields that charts often leave blank for the cluster to fill.
var filledIn = sets.New("imagePullPolicy", "clusterIP", "nodePort", "protocol", "schedulerName", "volumeName", "caBundle")

// dropBlanks removes what a template left for others to set. In a patch, a null would delete the field.
func dropBlanks(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if item == nil || filledIn.Has(key) && (item == "" || item == int64(0)) {
				delete(value, key)
			}
			dropBlanks(item)
		}
	case []any:
		for _, item := range value {
			dropBlanks(item)
		}
	}
}
