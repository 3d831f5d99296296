// Package lookup records what a render read from the cluster, and notices when
// that changes. These reads are inputs of a release, like its chart and values.
package lookup

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Target is what one lookup asks for: an object, or with no name a list.
type Target struct {
	Group     string `json:"group,omitempty"`
	Version   string `json:"version"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

func (t Target) gvr() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: t.Group, Version: t.Version, Resource: t.Resource}
}

// Read is a target and what was found there. It is stored with the release.
type Read struct {
	Target
	// Content is a digest of what counts as an input. It covers each object's UID,
	// so it cannot be matched against guesses of a Secret's data.
	Content string `json:"content,omitempty"`
	// Versions is a digest of the resource versions. While it holds, so does Content.
	Versions string `json:"versions,omitempty"`
	// Data is Content without any metadata, and so stays the same through a restore from a backup.
	Data string `json:"data,omitempty"`
	// FirstUID is what a named object's UID was when the release first read it.
	FirstUID types.UID `json:"firstUID,omitempty"`
}

// Rebase returns the read as if it had found the objects that are there now, if they differ only in their metadata.
// A read of 0.1.0 has no Data and is taken to, since that operator would have acted on a change.
func (r Read) Rebase(ctx context.Context, client dynamic.Interface, owner manifest.Owner, salt string) (Read, error) {
	objects, err := fetch(ctx, client, r.Target)
	if status.IsTooLarge(err) {
		return r, nil // The next render tells.
	}
	if err != nil {
		return r, err
	}
	data, err := digestData(r.Target, objects, owner, salt)
	if err != nil || data != r.Data && r.Data != "" {
		return r, err
	}
	now, err := summarise(r.Target, objects, owner)
	r.Content, r.Versions, r.Data = now.Content, now.Versions, data
	return r, err
}

func digestData(target Target, objects []*unstructured.Unstructured, owner manifest.Owner, salt string) (string, error) {
	parts := []string{salt}
	for _, obj := range objects {
		if !target.countsAsInput(obj, owner) {
			continue
		}
		content := maps.Clone(obj.Object)
		content["metadata"] = obj.GetNamespace() + "/" + obj.GetName()
		delete(content, "status")
		encoded, err := json.Marshal(content)
		if err != nil {
			return "", err
		}
		parts = append(parts, digest.Of(encoded))
	}
	return digestSet(parts), nil
}

// fetch returns the objects at target. None is no error.
func fetch(ctx context.Context, client dynamic.Interface, target Target) ([]*unstructured.Unstructured, error) {
	resource := client.Resource(target.gvr()).Namespace(target.Namespace)
	if target.Name != "" {
		obj, err := resource.Get(ctx, target.Name, metav1.GetOptions{})
		if err != nil {
			return nil, ignoreNotFound(err)
		}
		return []*unstructured.Unstructured{obj}, nil
	}
	list, err := resource.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	return objects, nil
}

// AddSecretsTo reads the target, if it is of Secrets, and marks their data as secret.
func (t Target) AddSecretsTo(ctx context.Context, client dynamic.Interface, secrets *redact.Secrets) error {
	if t.Group != "" || t.Resource != "secrets" {
		return nil
	}
	objects, err := fetch(ctx, client, t)
	for _, obj := range objects {
		secrets.AddSecret(obj.Object)
	}
	return err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func summarise(target Target, objects []*unstructured.Unstructured, owner manifest.Owner) (Read, error) {
	var contents []string
	for _, obj := range objects {
		if !target.countsAsInput(obj, owner) {
			continue
		}
		content := maps.Clone(obj.Object)
		metadata, _ := content["metadata"].(map[string]any)
		metadata = maps.Clone(metadata)
		delete(metadata, "resourceVersion")
		delete(metadata, "managedFields")
		delete(content, "status")
		content["metadata"] = metadata
		encoded, err := json.Marshal(content)
		if err != nil {
			return Read{}, err
		}
		contents = append(contents, digest.Of(encoded))
	}
	return Read{Target: target, Content: digestSet(contents), Versions: versionsOf(objects)}, nil
}

// countsAsInput leaves out what releasing itself changes, or each upgrade would call for the next.
func (t Target) countsAsInput(obj *unstructured.Unstructured, owner manifest.Owner) bool {
	isRecord := obj.GetKind() == "Secret" && obj.GetLabels()["owner"] == "helm"
	if isRecord || obj.GetUID() == owner.UID {
		return false
	}
	// An object that only points at the resource counts when it is asked for by name.
	// In a list it may be a hook of the SDK's, or a child that lost its annotations.
	if t.Name == "" {
		return !owner.Owns(obj)
	}
	// One that a controller made, and gave the release's annotations, still follows from the release.
	return !manifest.NamesRelease(obj) || !owner.Owns(obj)
}

func versionsOf[T metav1.Object](objects []T) string {
	versions := make([]string, len(objects))
	for i, obj := range objects {
		versions[i] = obj.GetNamespace() + "/" + obj.GetName() + "@" + obj.GetResourceVersion()
	}
	return digestSet(versions)
}

func digestSet(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	slices.Sort(parts)
	return digest.Of(parts...)
}
