//go:build oracle

package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// A chart is a list of templates. Every chart also has NOTES, a subchart with a condition,
// and the ConfigMap stamp, which changes with each set of values.
type chart []template

// A template renders one of its variants, or nothing, as the values say. Its objects are
// named after it: NAME, or NAME.SUFFIX for further items of a List.
type template struct {
	Name       string
	Variants   []string
	InSubchart bool
	IsList     bool
	Kept       bool

	// Events and Policies are those of a hook. CanFail is whether it has a Job or a Pod.
	Events, Policies []string
	CanFail          bool

	// RepeatedKeys is set if any variant repeats a key in a list that Helm merges by key.
	RepeatedKeys *keyedList
}

// A keyedList says where a list is, and what each variant has in it, as JSON.
type keyedList struct {
	APIVersion, Kind, Pointer string
	Variants                  []string
}

// The names that have a meaning to the tests.
const (
	stampName    = "stamp"
	workloadName = "web"
	claimName    = "claim"
)

// The delete policies of hooks.
const (
	beforeCreation = "before-hook-creation"
	onSuccess      = "hook-succeeded"
	onFailure      = "hook-failed"
)

func (t template) isHook() bool { return len(t.Events) > 0 }

// templateOf returns the template that renders an object. It is empty for the stamp.
func (c chart) templateOf(object string) template {
	name, _, _ := strings.Cut(object, ".")
	if i := slices.IndexFunc(c, func(t template) bool { return t.Name == name }); i >= 0 {
		return c[i]
	}
	return template{}
}

// hooksOf returns the hooks that the values render for an event.
func (c chart) hooksOf(event string, v values) []template {
	return slices.DeleteFunc(slices.Clone(c), func(t template) bool {
		_, isChosen := v.Global.Variants[t.Name]
		return !isChosen || t.InSubchart && !v.Sub.Enabled || !slices.Contains(t.Events, event)
	})
}

func (c chart) files() map[string]string {
	files := map[string]string{
		"Chart.yaml": `{apiVersion: v2, name: generated, version: 1.0.0, appVersion: "2.0",
  dependencies: [{name: part, alias: sub, version: 1.0.0, condition: sub.enabled, import-values: [shared]}]}`,
		"values.yaml":         "{extra: {a: default, b: default}, sub: {enabled: true}}",
		"README.md":           "A file that is no template.",
		"templates/NOTES.txt": "Step {{ .Values.step }} of {{ .Release.Name }} in {{ .Release.Namespace }}.",
		"templates/stamp.yaml": object("v1", "ConfigMap", stampName, "", `data:
  step: {{ quote .Values.step }}
  values: {{ pick .Values "extra" "imported" | toJson | quote }}`),
		"charts/part/Chart.yaml":          "{apiVersion: v2, name: part, version: 1.0.0}",
		"charts/part/values.yaml":         "exports: {shared: {imported: from the subchart}}",
		"charts/part/templates/NOTES.txt": "Helm leaves out the notes of a subchart.",
	}
	for _, t := range c {
		files[t.path()] = t.text()
	}
	return files
}

func (t template) path() string {
	if t.InSubchart {
		return "charts/part/templates/" + t.Name + ".yaml"
	}
	return "templates/" + t.Name + ".yaml"
}

// text ends each manifest with a newline, which Helm 4 keeps in a record and Helm 3 does not.
func (t template) text() string {
	var text strings.Builder
	for i, variant := range t.Variants {
		fmt.Fprintf(&text, "{{- if eq (get .Values.global.variants %q | toString) \"%d\" }}\n%s\n{{ end }}\n", t.Name, i, variant)
	}
	return text.String()
}
