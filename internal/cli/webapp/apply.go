package webapp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
)

// Files are applied under kubectl's own names, so that people can go back and forth between it and the plugin.
const (
	clientSideManager = "kubectl-client-side-apply"
	serverSideManager = "kubectl"
)

// applyApp does what `kubectl apply` does: it sets what the file has, removes what the last file had and this one lacks, and keeps the rest.
func (s *session) applyApp(ctx context.Context, file *unstructured.Unstructured, dryRun []string) (*app, error) {
	wanted, err := withLastApplied(file)
	if err != nil {
		return nil, err
	}
	client := s.webApps(file.GetNamespace())
	live, err := client.Get(ctx, file.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return parse(client.Create(ctx, wanted, metav1.CreateOptions{FieldManager: clientSideManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun}))
	}
	if err != nil {
		return nil, err
	}
	modified, _ := wanted.MarshalJSON() // Both have been JSON.
	current, _ := live.MarshalJSON()
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), modified, current)
	if err != nil {
		return nil, fmt.Errorf("compare with the annotation %s: %w", corev1.LastAppliedConfigAnnotation, err)
	}
	options := metav1.PatchOptions{FieldManager: clientSideManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun}
	return parse(client.Patch(ctx, file.GetName(), types.MergePatchType, patch, options))
}

// withLastApplied returns a copy that carries itself in kubectl's annotation.
func withLastApplied(file *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := file.DeepCopy()
	annotations, _, err := unstructured.NestedNullCoercingStringMap(obj.Object, "metadata", "annotations")
	if err != nil {
		return nil, fmt.Errorf("each annotation must be a string, so put it in quotes: %w", err)
	}
	if annotations == nil {
		annotations = map[string]string{}
	}
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	obj.SetAnnotations(annotations)
	// A file that came from `kubectl get` has these, and they are not the user's to set.
	for _, field := range []string{"creationTimestamp", "generation"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	encoded, err := obj.MarshalJSON()
	annotations[corev1.LastAppliedConfigAnnotation] = string(encoded)
	obj.SetAnnotations(annotations)
	return obj, err
}

// applyOther applies what stands beside the WebApps in a file. It does so on the server, which takes no right to read a Secret.
func (s *session) applyOther(ctx context.Context, mapper meta.RESTMapper, obj *unstructured.Unstructured) error {
	gvk := obj.GroupVersionKind()
	mapping, err := mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return err
	}
	client := s.dynamic.Resource(mapping.Resource).Namespace(obj.GetNamespace())
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		client = s.dynamic.Resource(mapping.Resource)
		obj.SetNamespace("")
	}
	_, err = client.Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: serverSideManager, Force: true})
	return err
}

// recordAsApplied puts a rollback into kubectl's annotation. Otherwise a field that the rollback
// has brought back would survive every later apply of a file that lacks it.
func (s *session) recordAsApplied(ctx context.Context, before, after *app) (*app, error) {
	var applied unstructured.Unstructured
	if applied.UnmarshalJSON([]byte(after.Annotations[corev1.LastAppliedConfigAnnotation])) != nil {
		return after, nil // It has never been applied so.
	}
	was, _, _ := unstructured.NestedMap(before.whole.Object, "spec")
	spec, _, _ := unstructured.NestedMap(after.whole.Object, "spec")
	inFile, _, _ := unstructured.NestedMap(applied.Object, "spec")
	// What the file leaves to others, such as replicas, stays theirs.
	maps.DeleteFunc(spec, func(field string, value any) bool {
		return inFile[field] == nil && (reflect.DeepEqual(was[field], value) || field == "migrateAt")
	})
	applied.Object["spec"] = spec
	encoded, _ := json.Marshal(applied.Object) // It has been JSON.
	return s.annotate(ctx, after, map[string]*string{corev1.LastAppliedConfigAnnotation: new(string(encoded))})
}
