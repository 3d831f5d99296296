//go:build oracle

package oracle

import (
	"fmt"
	"strings"
)

// object returns a manifest. Its annotations are the entries of a YAML flow mapping.
func object(apiVersion, kind, name, annotations, body string) string {
	if annotations != "" {
		annotations = ", annotations: {" + annotations + "}"
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, labels: {part: %[3]s}%s}\n%s", apiVersion, kind, name, annotations, body)
}

func list(name, annotations string, items ...string) string {
	lines := []string{fmt.Sprintf("apiVersion: v1\nkind: List\nmetadata: {name: %s, annotations: {%s}}\nitems:", name, annotations)}
	for _, item := range items {
		lines = append(lines, "- "+strings.ReplaceAll(item, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}

// simpleObject returns an object of a kind that can be a hook. Objects of one kind differ only in the text.
// No controller sees to a Job or a Pod: a recorder ends them, which is quicker, and lets any run fail.
func simpleObject(kind, name, annotations, text string) string {
	pod := "{restartPolicy: Never, schedulerName: none, automountServiceAccountToken: false, containers: [{name: hook, image: " + text + "}]}"
	switch kind {
	case "Job":
		return object("batch/v1", kind, name, annotations, "spec: {managedBy: test.example.com/recorder, template: {spec: "+pod+"}}")
	case "Pod":
		return object("v1", kind, name, annotations, "spec: "+pod)
	case "Secret":
		return object("v1", kind, name, annotations, "stringData: {text: "+text+"}")
	case "ServiceAccount":
		return object("v1", kind, name, annotations, "imagePullSecrets: [{name: "+text+"}]")
	default:
		return object("v1", kind, name, annotations, "data: {text: "+text+"}")
	}
}

func runsToCompletion(kind string) bool { return kind == "Job" || kind == "Pod" }

var variantTexts = []string{"first", "second"}

// A hookSpec describes a hook. The kind List stands for a ConfigMap and a Pod.
type hookSpec struct {
	Name, Kind, Weight string
	Events, Policies   []string
}

func (h hookSpec) template() template {
	annotations := fmt.Sprintf("helm.sh/hook: %q", strings.Join(h.Events, ","))
	if h.Weight != "" {
		annotations += fmt.Sprintf(", helm.sh/hook-weight: %q", h.Weight)
	}
	if len(h.Policies) > 0 {
		annotations += fmt.Sprintf(", helm.sh/hook-delete-policy: %q", strings.Join(h.Policies, ", "))
	}
	t := template{Name: h.Name, Events: h.Events, Policies: h.Policies, IsList: h.Kind == "List"}
	t.CanFail = t.IsList || runsToCompletion(h.Kind)
	for _, text := range variantTexts {
		variant := simpleObject(h.Kind, h.Name, annotations, text)
		if t.IsList {
			// Helm makes items of one kind at the same time, so these are of two.
			variant = list(h.Name, annotations, simpleObject("ConfigMap", h.Name+".config", "", text), simpleObject("Pod", h.Name, "", text))
		}
		t.Variants = append(t.Variants, variant)
	}
	return t
}

// plainTemplate is a simple object, or a List of a ConfigMap and a Secret.
func plainTemplate(name, kind string, kept bool) template {
	t := template{Name: name, Kept: kept, IsList: kind == "List"}
	annotations := ""
	if kept {
		annotations = "helm.sh/resource-policy: keep"
	}
	for _, text := range variantTexts {
		variant := simpleObject(kind, name, annotations, text)
		if t.IsList {
			variant = list(name, annotations, simpleObject("ConfigMap", name+".a", "", text), simpleObject("Secret", name+".b", "", text))
		}
		t.Variants = append(t.Variants, variant)
	}
	return t
}

// releaseTemplate shows what templates are told of the release, such as its revision.
func releaseTemplate() template {
	return template{Name: "release", Variants: []string{simpleObject("ConfigMap", "release", "", "{{ toJson .Release | quote }} ")}}
}

func claimTemplate() template {
	return template{Name: claimName, Variants: []string{object("v1", "PersistentVolumeClaim", claimName, "",
		"spec: {storageClassName: on-demand, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")}}
}

// workload returns the Deployment, given further entries of its spec, its pod's and its container's.
// The value stuck keeps its new pods from starting, and the value refused changes its immutable selector.
func workload(spec, pod, container string) string {
	return object("apps/v1", "Deployment", workloadName, "", fmt.Sprintf(`spec: {
  selector: {matchLabels: {app: web{{ if .Values.refused }}-other{{ end }} } },
  template: {
    metadata: {labels: {app: web{{ if .Values.refused }}-other{{ end }}, test.example.com/manual: "{{ .Values.stuck }}"} },
    spec: {containers: [{name: web, image: "web:1", %s}], %s} },
  %s}`, container, pod, spec))
}

// workloadTemplate has a variant for each list of variables.
func workloadTemplate(envs []string, repeats bool, variant func(env string) string) template {
	t := template{Name: workloadName}
	for _, env := range envs {
		t.Variants = append(t.Variants, variant("env: "+env))
	}
	if repeats {
		t.RepeatedKeys = &keyedList{APIVersion: "apps/v1", Kind: "Deployment", Pointer: "/spec/template/spec/containers/0/env", Variants: envs}
	}
	return t
}

// serviceTemplate has a variant for each list of ports. It calls more for further entries of each spec.
func serviceTemplate(ports []string, repeats bool, more func() string) template {
	t := template{Name: "dns"}
	for _, list := range ports {
		t.Variants = append(t.Variants, object("v1", "Service", t.Name, "", "spec: {ports: "+list+", "+more()+"}"))
	}
	if repeats {
		t.RepeatedKeys = &keyedList{APIVersion: "v1", Kind: "Service", Pointer: "/spec/ports", Variants: ports}
	}
	return t
}

// Entries of the lists that Helm merges by a key: by name, and by port.
const (
	envA      = `{"name": "A", "value": "base"}`
	envAAgain = `{"name": "A", "value": "$(A):more"}`
	envB      = `{"name": "B", "value": "other"}`
	envBlank  = `{"name": "B", "value": ""}`
	portTCP   = `{"name": "tcp", "port": 53, "protocol": "TCP"}`
	portUDP   = `{"name": "udp", "port": 53, "protocol": "UDP"}`
	portHTTP  = `{"name": "http", "port": 80}`
)

func sequence(entries ...string) string { return "[" + strings.Join(entries, ", ") + "]" }
