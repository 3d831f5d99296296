package drift

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// kubectlRestart is what kubectl rollout restart adds. It changes nothing that a pod does.
const kubectlRestart = "metadata.annotations.kubectl.kubernetes.io/restartedAt"

// Additions names the fields of a workload's pod template that the manifest lacks and someone has added, with who that was.
// They are no drift, and so they stay through repairs and upgrades.
func Additions(obj manifest.Object, live *mirror.Object) (found []string) {
	if live == nil || !obj.IsWorkload() {
		return nil
	}
	for _, entry := range gjson.ParseBytes(live.Managed).Array() {
		manager, spec := entry.Get("manager").Str, entry.Get("fieldsV1.f:spec")
		// Whoever set the selector made the object, as a restore does, and so owns the server's defaults too.
		if manager == child.FieldManager || manager == "helm" || spec.Get("f:selector").Exists() {
			continue
		}
		fields := added(spec.Get("f:template"), gjson.GetBytes(obj.JSON, "spec.template"), "")
		if fields = slices.DeleteFunc(fields, func(field string) bool { return field == kubectlRestart }); len(fields) > 0 {
			found = append(found, fmt.Sprintf("%s (by %s)", strings.Join(fields, ", "), manager))
		}
	}
	return found
}

// added returns the paths in a manager's set of fields that the manifest's value lacks. A list's entry counts as one.
func added(owned, rendered gjson.Result, path string) (fields []string) {
	owned.ForEach(func(key, inner gjson.Result) bool {
		switch kind, name, _ := strings.Cut(key.Str, ":"); kind {
		case "f":
			field, value := strings.TrimPrefix(path+"."+name, "."), rendered.Get(gjson.Escape(name))
			deeper := added(inner, value, field)
			if len(deeper) == 0 && !value.Exists() {
				deeper = []string{field}
			}
			fields = append(fields, deeper...)
		case "k":
			label, entry := entryOf(rendered, name)
			if field := path + "[" + label + "]"; entry.Exists() {
				fields = append(fields, added(inner, entry, field)...)
			} else {
				fields = append(fields, field)
			}
		}
		return true
	})
	return fields
}

// entryOf finds the entry of a list that has a key. A part of the key that the entry lacks is taken for a default.
func entryOf(list gjson.Result, key string) (label string, entry gjson.Result) {
	var parts map[string]json.RawMessage
	_ = json.Unmarshal([]byte(key), &parts) // The API server wrote it.
	label = gjson.Get(key, "@values.0").String()
	for _, item := range list.Array() {
		matches := true
		for name, want := range parts {
			have := item.Get(gjson.Escape(name))
			matches = matches && (!have.Exists() || have.String() == gjson.ParseBytes(want).String())
		}
		if matches {
			return label, item
		}
	}
	return label, entry
}
