// Package merge works out the patch that makes a live object what a manifest says.
// Upgrades, drift repair and the diff command all use it, and it makes no request.
//
// It is a three-way merge of the earlier manifests, the present one and the live object. What
// the three cannot tell, the API server does, in the object's managed fields: which fields are
// the key of a list's entries, which values are one whole, and who last set each of them.
//
// For each field that the manifest sets and the live object has otherwise:
//
//   - if the manifest changed it, it is written;
//   - if someone else changed or removed it, that is drift, and it is written back;
//   - if it is still ours, the server or a webhook rewrote it, and it is only reported.
//
// A field that an earlier manifest set and this one does not is removed. All others are left alone.
package merge

import (
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/digest"
)

// Input is the three sides of a merge. None of them is changed.
type Input struct {
	// Previous holds each manifest that may have been applied. To find drift alone, it is just Desired.
	Previous []*unstructured.Unstructured
	Desired  *unstructured.Unstructured
	Live     *unstructured.Unstructured
	// Managed is Live's metadata.managedFields as JSON, and Manager is the name that we write under.
	Managed []byte
	Manager string

	// Restore says whether a field that has drifted is written back. Nil restores all.
	Restore func(Difference) bool
	// Overwrite replaces a list entry that differs, where merging could leave two fields that exclude each other.
	Overwrite bool
	// IsRollback leaves the data that someone else has set, such as a password that was rotated.
	IsRollback bool
}

// Difference is a field whose live value is not the manifest's.
type Difference struct {
	// Field is a path such as spec.ports[0].port.
	Field string
	// Live is a digest of the live value.
	Live string
	// Manager last set it. It is empty for a field that was removed.
	Manager string
	// Doubtful is whether it may be no more than the server's own defaulting or pruning.
	Doubtful bool
}

// Result is what a merge found.
type Result struct {
	// Patch is a JSON merge patch, or nil if there is nothing to write.
	Patch []byte
	// Drift is what the patch writes back.
	Drift []Difference
	// Rewritten is what differs although nobody else has set it.
	Rewritten []Difference
}

// Fields returns the paths of differences.
func Fields(differences []Difference) []string {
	fields := make([]string, len(differences))
	for i, difference := range differences {
		fields[i] = difference.Field
	}
	return fields
}

// OwnerReferences is the field that links an object to its owners. The manifest's are always the whole list.
const OwnerReferences = "metadata.ownerReferences"

// Merge returns the patch for in.
func Merge(in Input) (Result, error) {
	root := field{want: in.Desired.Object, have: in.Live.Object}
	for _, previous := range in.Previous {
		root.before = append(root.before, previous.Object)
	}
	managers := parseManagers(in.Managed, in.Manager)
	m := &merger{Input: in, kind: in.Desired.GroupVersionKind().GroupKind()}
	// Most looks are at an object that only its status has changed, and can end here.
	if !managers.includeStranger() && root.isUnchanged() && m.covers(root) && m.hasDesiredOwners() {
		return Result{}, nil
	}
	root.stored, m.typed = asStored(in.Desired)
	root.owners = managers.decode()
	merged, _ := m.table(root)
	patch, replacesList := patchBetween(in.Live.Object, merged)
	if len(patch) == 0 {
		return m.result, nil
	}
	metadata, _ := patch["metadata"].(map[string]any)
	if metadata == nil {
		metadata = map[string]any{}
	}
	// The patch is for this very object, and a list that it replaces must not have changed since it was read.
	patch["metadata"], metadata["uid"] = metadata, in.Live.GetUID()
	if replacesList {
		metadata["resourceVersion"] = in.Live.GetResourceVersion()
	}
	var err error
	m.result.Patch, err = json.Marshal(patch)
	return m.result, err
}

func (m *merger) hasDesiredOwners() bool {
	return reflect.DeepEqual(m.Desired.GetOwnerReferences(), m.Live.GetOwnerReferences())
}

func (f field) difference(doubtful bool) Difference {
	return Difference{Field: f.path, Live: digest.Of(fmt.Sprint(f.have)), Manager: f.owners.other(), Doubtful: doubtful}
}

// patchBetween returns the JSON merge patch from one table to another.
func patchBetween(from, to map[string]any) (patch map[string]any, replacesList bool) {
	patch = map[string]any{}
	for key := range from {
		if _, kept := to[key]; !kept {
			patch[key] = nil
		}
	}
	for key := range to {
		oldTable, wasTable := from[key].(map[string]any)
		table, isTable := to[key].(map[string]any)
		_, isList := to[key].([]any)
		switch {
		case reflect.DeepEqual(from[key], to[key]):
		case wasTable && isTable:
			var within bool
			patch[key], within = patchBetween(oldTable, table)
			replacesList = replacesList || within
		default:
			patch[key], replacesList = to[key], replacesList || isList
		}
	}
	return patch, replacesList
}
