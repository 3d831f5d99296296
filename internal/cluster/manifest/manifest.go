// Package manifest turns what Helm rendered into objects, and marks them as a resource's own.
package manifest

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/operator-framework/helm-operator-plugins/pkg/manifestutil"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/digest"
)

// Ref names an object in the cluster.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// ID is the same for every API version of an object.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// GVK returns the object's type.
func (r Ref) GVK() schema.GroupVersionKind { return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind) }

// ID returns the object's identity.
func (r Ref) ID() ID { return ID{r.GVK().GroupKind(), r.Namespace, r.Name} }

// Is reports whether the object is of a kind.
func (r Ref) Is(group, kind string) bool { return r.Kind == kind && r.GVK().Group == group }

func (r Ref) String() string { return r.Kind + " " + r.Name }

// Object is one rendered object, as the chart wrote it.
type Object struct {
	Ref
	JSON []byte
	// Keep is whether helm.sh/resource-policy asks to leave it behind.
	Keep bool
	Hook bool
	// PodTemplate is a digest of spec.template, if there is one.
	PodTemplate string
}

// Scope says which kinds have no namespace.
type Scope func(schema.GroupVersionKind) (clusterScoped bool)

// Parse splits a manifest into objects. Those that need a namespace and name none get this one.
func Parse(text, namespace string, scope Scope) ([]Object, error) {
	var objects []Object
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		data, err := yaml.YAMLToJSON(document)
		if err == nil {
			objects, err = appendObjects(objects, data, namespace, scope)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sourceOf(document), err)
		}
	}
}

// sourceOf returns the template that Helm's comment names.
func sourceOf(document []byte) string {
	if _, after, found := strings.Cut(string(document), "# Source: "); found {
		name, _, _ := strings.Cut(after, "\n")
		return name
	}
	return "rendered object"
}

// head is what Parse needs of an object. Spec and Items may have any shape.
type head struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name         string            `json:"name"`
		GenerateName string            `json:"generateName"`
		Namespace    string            `json:"namespace"`
		Labels       map[string]string `json:"labels"`
		Annotations  map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec  json.RawMessage `json:"spec"`
	Items json.RawMessage `json:"items"`
}

func appendObjects(objects []Object, data []byte, namespace string, scope Scope) ([]Object, error) {
	var h *head
	if err := utiljson.Unmarshal(data, &h); err != nil || h == nil {
		return objects, err
	}
	if strings.HasSuffix(h.Kind, "List") && h.Items != nil {
		return appendItems(objects, h.Items, namespace, scope)
	}
	_, hook := h.Metadata.Annotations[helmrelease.HookAnnotation]
	switch {
	case h.APIVersion == "" || h.Kind == "":
		return nil, errors.New("an object has no apiVersion or no kind")
	case h.Metadata.Name == "" && (!hook || h.Metadata.GenerateName == ""):
		return nil, fmt.Errorf("a %s has no name", h.Kind)
	}
	obj := Object{
		Ref:  Ref{APIVersion: h.APIVersion, Kind: h.Kind, Namespace: h.Metadata.Namespace, Name: h.Metadata.Name},
		JSON: data, Hook: hook, Keep: manifestutil.HasResourcePolicyKeep(h.Metadata.Annotations),
	}
	if scope(obj.GVK()) {
		obj.Namespace = ""
	} else if obj.Namespace == "" {
		obj.Namespace = namespace
	}
	var workload struct {
		Template json.RawMessage `json:"template"`
	}
	if json.Unmarshal(h.Spec, &workload) == nil && workload.Template != nil {
		obj.PodTemplate = digest.Of(workload.Template)
	}
	return append(objects, obj), nil
}

func appendItems(objects []Object, list []byte, namespace string, scope Scope) ([]Object, error) {
	var items []json.RawMessage
	err := json.Unmarshal(list, &items)
	for i := 0; i < len(items) && err == nil; i++ {
		objects, err = appendObjects(objects, items[i], namespace, scope)
	}
	return objects, err
}

// Unstructured decodes the object, with its namespace settled and a Secret's stringData in data.
func (o Object) Unstructured() (*unstructured.Unstructured, error) {
	decoded := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(o.JSON, &decoded.Object); err != nil {
		return nil, fmt.Errorf("decode %s: %w", o, err)
	}
	decoded.SetNamespace(o.Namespace)
	if o.Is("", "Secret") {
		foldStringData(decoded.Object)
	}
	return decoded, nil
}

func tableAt(parent map[string]any, field string) map[string]any {
	table, ok := parent[field].(map[string]any)
	if !ok {
		table = map[string]any{}
		parent[field] = table
	}
	return table
}

// foldStringData does what the API server will, so that a Secret can be compared and patched.
func foldStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	for key, value := range plain {
		if text, ok := value.(string); ok {
			tableAt(secret, "data")[key] = base64.StdEncoding.EncodeToString([]byte(text))
			delete(plain, key)
		}
	}
	if len(plain) == 0 {
		delete(secret, "stringData")
	}
}

// PodTemplates returns a digest of every pod template among the objects.
func PodTemplates(objects []Object) string {
	var parts []string
	for _, obj := range objects {
		if obj.PodTemplate != "" {
			parts = append(parts, obj.String(), obj.PodTemplate)
		}
	}
	return digest.Of(parts...)
}
