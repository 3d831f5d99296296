// Package manifest turns what Helm rendered into objects, and marks them as a resource's own.
package manifest

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
)

// HookAnnotation makes an object, or the items of a List, a hook.
const HookAnnotation = "helm.sh/hook"

// PolicyAnnotation, with the value KeepPolicy, has an object outlive its release. OLM v1 heeds it too, and so
// leaves a bundle's CRD, whose deletion would delete every release, when the operator is removed.
const (
	PolicyAnnotation = "helm.sh/resource-policy"
	KeepPolicy       = "keep"
)

// hasKeepPolicy reads the annotation as Helm does. Helm's own constants are in a package that would link kubectl into every process that renders.
func hasKeepPolicy(annotations map[string]string) bool {
	return strings.EqualFold(strings.TrimSpace(annotations[PolicyAnnotation]), KeepPolicy)
}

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
	// Template is the file of the chart that made it.
	Template string
	// Keep is whether it is to outlive the release, as helm.sh/resource-policy asks and as most hooks do.
	Keep bool
	Hook bool
	// Retained is whether it is to stay for as long as a revision that has it is in the history.
	Retained bool
	// PodTemplate is a digest of spec.template, if there is one.
	PodTemplate string

	// document is a digest of the YAML that JSON was made of. It is zero for an item of a List, or if JSON has been changed since.
	document [sha256.Size]byte
}

// Scope says which kinds have no namespace.
type Scope func(schema.GroupVersionKind) (clusterScoped bool)

// Parse splits a manifest into objects. Those that need a namespace and name none get this one.
// Reading YAML takes most of the time, so a document that one of the earlier objects came from is not read again.
func Parse(text, namespace string, scope Scope, earlier ...Object) ([]Object, error) {
	p, known := parser{namespace: namespace, scope: scope}, make(map[[sha256.Size]byte][]byte, len(earlier))
	for _, obj := range earlier {
		known[obj.document] = obj.JSON
	}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return p.objects, nil
		}
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(document)
		data, isKnown := known[sum]
		if !isKnown {
			data, err = yaml.YAMLToJSON(document)
		}
		if err == nil {
			err = p.add(data, Object{Template: sourceOf(document), document: sum})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sourceOf(document), err)
		}
	}
}

// sourceOf returns the template that Helm's comment names.
func sourceOf(document []byte) string {
	if _, after, found := bytes.Cut(document, []byte("# Source: ")); found {
		name, _, _ := bytes.Cut(after, []byte("\n"))
		return string(name)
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

type parser struct {
	namespace string
	scope     Scope
	objects   []Object
}

// add takes an object or a List. Obj holds what it inherits: Helm reads a List's annotations for all its items.
func (p *parser) add(data []byte, obj Object) error {
	var h *head
	if err := utiljson.Unmarshal(data, &h); err != nil || h == nil {
		return err
	}
	_, isHook := h.Metadata.Annotations[HookAnnotation]
	obj.Hook, obj.Keep = obj.Hook || isHook, obj.Keep || hasKeepPolicy(h.Metadata.Annotations)
	obj.Retained = h.Metadata.Annotations[annotation.KeepWithRevision] == "true"
	switch {
	case strings.HasSuffix(h.Kind, "List") && h.Items != nil:
		return p.addItems(h.Items, obj)
	case h.APIVersion == "" || h.Kind == "":
		return errors.New("an object has no apiVersion or no kind")
	case h.Metadata.Name == "" && (!obj.Hook || h.Metadata.GenerateName == ""):
		return fmt.Errorf("a %s has no name", h.Kind)
	}
	obj.Ref, obj.JSON = Ref{APIVersion: h.APIVersion, Kind: h.Kind, Namespace: h.Metadata.Namespace, Name: h.Metadata.Name}, data
	if p.scope(obj.GVK()) {
		obj.Namespace = ""
	} else if obj.Namespace == "" {
		obj.Namespace = p.namespace
	}
	var workload struct {
		Template json.RawMessage `json:"template"`
	}
	if json.Unmarshal(h.Spec, &workload) == nil && workload.Template != nil {
		obj.PodTemplate = digest.Of(workload.Template)
	}
	p.objects = append(p.objects, obj)
	return nil
}

func (p *parser) addItems(list []byte, inherited Object) error {
	var items []json.RawMessage
	inherited.document = [sha256.Size]byte{}
	err := json.Unmarshal(list, &items)
	for i := 0; i < len(items) && err == nil; i++ {
		err = p.add(items[i], inherited)
	}
	return err
}

// serverMetadata is what only the API server may set. Templates that were copied from live objects often have it.
var serverMetadata = []string{
	"resourceVersion", "uid", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink",
}

// Unstructured decodes the object, with its namespace settled, a Secret's stringData in data, and no metadata of the server's.
func (o Object) Unstructured() (*unstructured.Unstructured, error) {
	decoded := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(o.JSON, &decoded.Object); err != nil {
		return nil, fmt.Errorf("decode %s: %w", o, err)
	}
	decoded.SetNamespace(o.Namespace)
	for _, field := range serverMetadata {
		unstructured.RemoveNestedField(decoded.Object, "metadata", field)
	}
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
