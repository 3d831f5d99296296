package child

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/webapp-operator/internal/cluster/manifest"
)

// Patch is a change to one object. Data is nil if there is nothing to change.
type Patch struct {
	Type types.PatchType
	Data []byte
}

// ThreeWay returns the patch that gives live the fields of desired and takes
// away those that only previous has. It is Helm's patch for built-in kinds; for
// custom ones Helm would ignore live.
func ThreeWay(previous, desired, live *unstructured.Unstructured) (Patch, error) {
	if typed, err := scheme.Scheme.New(desired.GroupVersionKind()); err == nil {
		// It fails on what it cannot merge, such as a list whose key is repeated.
		if patch, err := strategic(typed, previous, desired, live); err == nil {
			return patch, nil
		}
	}
	return WholeLists(previous, desired, live)
}

// WholeLists is ThreeWay as a JSON merge patch, which replaces lists where the other merges them.
func WholeLists(previous, desired, live *unstructured.Unstructured) (Patch, error) {
	documents, err := encode(previous, desired, live)
	if err != nil {
		return Patch{}, err
	}
	data, err := jsonmergepatch.CreateThreeWayJSONMergePatch(documents[0], documents[1], documents[2])
	if err != nil {
		// The cause would quote the objects.
		return Patch{}, fmt.Errorf("cannot compute a patch for %s %s", desired.GetKind(), desired.GetName())
	}
	if string(data) == "{}" {
		data = nil
	}
	return Patch{Type: types.MergePatchType, Data: data}, nil
}

func strategic(typed any, previous, desired, live *unstructured.Unstructured) (Patch, error) {
	schema, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return Patch{}, err
	}
	documents, err := encode(previous, desired, live)
	if err != nil {
		return Patch{}, err
	}
	data, err := strategicpatch.CreateThreeWayMergePatch(documents[0], documents[1], documents[2], schema, true)
	if err != nil {
		return Patch{}, err
	}
	// A patch can consist of directives alone, such as the order of a list.
	var directives map[string]any
	if err := utiljson.Unmarshal(data, &directives); err != nil {
		return Patch{}, err
	}
	patched, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(live.DeepCopy().Object, directives, schema)
	if err != nil || reflect.DeepEqual(map[string]any(patched), live.Object) {
		return Patch{}, err
	}
	return Patch{Type: types.StrategicMergePatchType, Data: data}, nil
}

// encode gives previous the live owner references, so that those missing from desired are removed.
func encode(previous, desired, live *unstructured.Unstructured) ([3][]byte, error) {
	previous = previous.DeepCopy()
	previous.SetAPIVersion(desired.GetAPIVersion())
	previous.SetOwnerReferences(live.GetOwnerReferences())
	var documents [3][]byte
	var errs [3]error
	for i, obj := range []*unstructured.Unstructured{previous, desired, live} {
		documents[i], errs[i] = json.Marshal(obj.Object)
	}
	return documents, errors.Join(errs[:]...)
}

// Union merges versions of one object into one that has the fields of them all.
// As the previous side of a patch, it removes whatever any of them set.
func Union(versions []manifest.Object) (*unstructured.Unstructured, error) {
	union, err := versions[0].Unstructured()
	for i := 1; i < len(versions) && err == nil; i++ {
		var next *unstructured.Unstructured
		if next, err = versions[i].Unstructured(); err == nil {
			union.Object = merge(union, next)
		}
	}
	return union, err
}

func merge(base, top *unstructured.Unstructured) map[string]any {
	if typed, err := scheme.Scheme.New(top.GroupVersionKind()); err == nil {
		if merged, err := strategicpatch.StrategicMergeMapPatch(base.DeepCopy().Object, top.DeepCopy().Object, typed); err == nil {
			return merged
		}
	}
	return chartutil.MergeTables(top.Object, base.Object)
}

// MetadataPatch is a change to an object's metadata, made only if the object is still at ResourceVersion.
type MetadataPatch struct {
	ResourceVersion string                   `json:"resourceVersion"`
	Labels          map[string]string        `json:"labels,omitempty"`
	Annotations     map[string]*string       `json:"annotations,omitempty"`
	OwnerReferences *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
	Finalizers      *[]string                `json:"finalizers,omitempty"`
}

// Patch encodes the change.
func (m MetadataPatch) Patch() Patch {
	data, _ := json.Marshal(map[string]MetadataPatch{"metadata": m}) // Strings and lists of them always encode.
	return Patch{Type: types.MergePatchType, Data: data}
}
