// Package mirror keeps local copies of API objects, so that a pass can observe
// the cluster without a request.
//
// It sits on client-go's reflector, and differs from an informer cache in what
// the reconciler needs: a stream opens and closes on demand, says when it is
// forbidden, shares its watch with equal ones, keeps objects compact, and takes in the results of our own
// writes, so that no pass sees a state older than the one it made.
package mirror

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Detail is how much of each object a stream keeps.
type Detail int

const (
	// Whole keeps the object as JSON.
	Whole Detail = iota
	// Metadata keeps the metadata. Nothing else leaves the API server.
	Metadata
	// Version keeps only the name and the resource version.
	Version
)

// Object is a mirrored object. It is shared, and never changes.
type Object struct {
	metav1.ObjectMeta
	// JSON is the object without its managed fields, if it is kept whole.
	JSON []byte
	// Managed is metadata.managedFields as JSON. A stream keeps it only if its query asks for that.
	Managed []byte
	// Written is when the object was last written to, by the API server's clock, and Managers by whom. They are set where only the metadata is kept.
	Written  time.Time
	Managers []string
	// Outdated marks an object that went while the watch was down. It may have changed before it did.
	Outdated bool
}

// Trim keeps as much of obj as detail asks for.
func Trim(obj metav1.Object, detail Detail) (*Object, error) {
	kept := &Object{ObjectMeta: metav1.ObjectMeta{
		Namespace: obj.GetNamespace(), Name: obj.GetName(), ResourceVersion: obj.GetResourceVersion(),
	}}
	if detail == Version {
		return kept, nil
	}
	kept.UID, kept.Generation = obj.GetUID(), obj.GetGeneration()
	kept.CreationTimestamp, kept.DeletionTimestamp = obj.GetCreationTimestamp(), obj.GetDeletionTimestamp()
	kept.Labels, kept.Annotations = obj.GetLabels(), obj.GetAnnotations()
	kept.OwnerReferences, kept.Finalizers = obj.GetOwnerReferences(), obj.GetFinalizers()
	whole, ok := obj.(*unstructured.Unstructured)
	if detail != Whole || !ok {
		kept.Written = lastWrite(obj)
		for _, entry := range obj.GetManagedFields() {
			kept.Managers = append(kept.Managers, entry.Manager)
		}
		return kept, nil
	}
	var err error
	content := maps.Clone(whole.Object)
	if metadata, ok := content["metadata"].(map[string]any); ok {
		if kept.Managed, err = json.Marshal(metadata["managedFields"]); err != nil {
			return nil, err
		}
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		content["metadata"] = metadata
	}
	kept.JSON, err = json.Marshal(content)
	return kept, err
}

func lastWrite(obj metav1.Object) time.Time {
	last := obj.GetCreationTimestamp().Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// Unstructured decodes an object that is kept whole.
func (o *Object) Unstructured() (*unstructured.Unstructured, error) {
	decoded := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(o.JSON, &decoded.Object); err != nil {
		return nil, fmt.Errorf("decode %s: %w", o.Name, err)
	}
	decoded.SetManagedFields(nil)
	return decoded, nil
}

// GetObjectKind lets a watch deliver objects that are already trimmed.
func (o *Object) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject returns the object itself, since it never changes.
func (o *Object) DeepCopyObject() runtime.Object { return o }

// isSameAs goes by more than the resource version, since after a restore of etcd the same one can mean another state.
func (o *Object) isSameAs(other *Object) bool {
	return other != nil && o.ResourceVersion == other.ResourceVersion && o.UID == other.UID && o.Generation == other.Generation &&
		maps.Equal(o.Labels, other.Labels) && maps.Equal(o.Annotations, other.Annotations)
}

// newer reports whether resource version a is known to be later than b.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
