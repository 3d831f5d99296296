package child

import (
	"bytes"
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// MergeWith returns the input of a merge with live. The caller adds the manifests.
func MergeWith(live *mirror.Object) (merge.Input, error) {
	decoded, err := live.Unstructured()
	return merge.Input{Live: decoded, Managed: live.Managed, Manager: FieldManager}, err
}

// Update patches an object as a merge says, and returns it. It returns nil if there was nothing to write.
func (c Client) Update(ctx context.Context, ref manifest.Ref, in merge.Input) (*mirror.Object, error) {
	merged, err := merge.Merge(in)
	if err != nil || merged.Patch == nil {
		return nil, err
	}
	answer, refusal := c.Patch(ctx, ref, merged.Patch)
	if !apierrors.IsInvalid(refusal) || IsDenial(refusal) {
		return answer, refusal
	}
	// What someone added to a list's entry may exclude what the manifest sets, as valueFrom excludes value.
	in.Overwrite = true
	if overwritten, err := merge.Merge(in); err == nil && !bytes.Equal(overwritten.Patch, merged.Patch) {
		if answer, err := c.Patch(ctx, ref, overwritten.Patch); err == nil {
			return answer, nil
		}
	}
	return nil, refusal
}

// Disown takes the resource's owner reference off live, and these annotations.
// It fails with a conflict if the object has changed since it was read.
func (c Client) Disown(ctx context.Context, owner manifest.Owner, ref manifest.Ref, live *mirror.Object, annotations ...string) error {
	change := MetadataPatch{ResourceVersion: live.ResourceVersion, Annotations: map[string]*string{}}
	for _, name := range annotations {
		if _, found := live.Annotations[name]; found {
			change.Annotations[name] = nil
		}
	}
	if owner.IsReferencedBy(live) {
		change.OwnerReferences = new(owner.References(live.OwnerReferences, false))
		if len(annotations) == 0 {
			// Its changes still have to wake the resource.
			for name, value := range owner.Annotations() {
				change.Annotations[name] = &value
			}
		}
	} else if len(change.Annotations) == 0 {
		return nil
	}
	_, err := c.Patch(ctx, ref, change.JSON())
	return err
}

// MetadataPatch is a change to an object's metadata, made only if the object is still at ResourceVersion, if that is set.
type MetadataPatch struct {
	ResourceVersion string                   `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string       `json:"annotations,omitempty"`
	OwnerReferences *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
	Finalizers      *[]string                `json:"finalizers,omitempty"`
}

// JSON encodes the change as a JSON merge patch.
func (m MetadataPatch) JSON() []byte {
	data, _ := json.Marshal(map[string]MetadataPatch{"metadata": m}) // Strings and lists of them always encode.
	return data
}
