package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// object is an object of a manifest.
type object struct {
	*unstructured.Unstructured
	// kept is set if Helm leaves the object when it uninstalls.
	kept bool
}

func (o object) String() string { return o.GetKind() + " " + o.GetName() }

// parseObjects returns the objects of a stream of YAML, with Lists opened.
func parseObjects(stream string) (objects []object, err error) {
	decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(stream))
	for {
		document := &unstructured.Unstructured{}
		if err := decoder.Decode(&document.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		policy, _, _ := unstructured.NestedString(document.Object, "metadata", "annotations", "helm.sh/resource-policy")
		add := func(item runtime.Object) error {
			obj := item.(*unstructured.Unstructured)
			if obj.GetNamespace() == "" {
				obj.SetNamespace(namespace) // The client ignores it for a cluster-scoped kind.
			}
			objects = append(objects, object{obj, strings.EqualFold(strings.TrimSpace(policy), "keep")})
			return nil
		}
		switch _, hasItems := document.Object["items"]; {
		case document.IsList():
			err = document.EachListItem(add)
		case document.GetKind() != "" && !hasItems:
			err = add(document)
		}
		if err != nil {
			return nil, err
		}
	}
}

// These show whether an upgrade or a repair has reached an object, and no API server rewrites them.
var markers = [][]string{{"metadata", "labels"}, {"spec", "template", "metadata", "annotations"}}

// expectLive fails unless each object exists, with the labels and pod annotations of the manifest.
func (s *site) expectLive(ctx context.Context, objects []object) error {
	for _, obj := range objects {
		live, err := s.get(ctx, obj.Unstructured)
		// A Job that has finished may be removed by its time to live.
		if _, expires, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "ttlSecondsAfterFinished"); expires && client.IgnoreNotFound(err) == nil {
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", obj, err)
		}
		for _, path := range markers {
			got := textsAt(live, path...)
			for key, want := range textsAt(obj.Unstructured, path...) {
				// Helm and the operator both set this label, whatever the chart says.
				if got[key] != want && key != managedBy {
					return fmt.Errorf("%s has %q under %s.%s, want %q", obj, got[key], strings.Join(path, "."), key, want)
				}
			}
		}
	}
	return nil
}

const managedBy = "app.kubernetes.io/managed-by"

// textsAt returns the entries of a map that are strings. A chart may leave others blank.
func textsAt(obj *unstructured.Unstructured, path ...string) map[string]string {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	table, _ := value.(map[string]any)
	texts := map[string]string{}
	for key, value := range table {
		if text, ok := value.(string); ok {
			texts[key] = text
		}
	}
	return texts
}

// damage changes a label on one object of each kind, and deletes an object that holds no data.
func (s *site) damage(ctx context.Context, objects []object) error {
	edited := map[string]bool{}
	for _, obj := range objects {
		labels := textsAt(obj.Unstructured, "metadata", "labels")
		delete(labels, managedBy)
		if len(labels) == 0 || edited[obj.GetKind()] {
			continue
		}
		edited[obj.GetKind()] = true
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: "edited-by-hand"}}}`, slices.Min(slices.Collect(maps.Keys(labels))))
		if err := s.client.Patch(ctx, obj.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("edit %s: %w", obj, err)
		}
	}
	// The upgrade has added a ConfigMap, so every chart has one of these.
	for _, kind := range []string{"Deployment", "DaemonSet", "Service", "ConfigMap"} {
		if i := slices.IndexFunc(objects, func(obj object) bool { return obj.GetKind() == kind }); i >= 0 {
			return s.deleteAndAwaitReturn(ctx, objects[i])
		}
	}
	return errors.New("the manifest has nothing to delete")
}

func (s *site) deleteAndAwaitReturn(ctx context.Context, obj object) error {
	deleted, err := s.get(ctx, obj.Unstructured)
	if err != nil {
		return err
	}
	if err := s.client.Delete(ctx, deleted); err != nil {
		return err
	}
	return await(ctx, func() error {
		if live, err := s.get(ctx, obj.Unstructured); err != nil || live.GetUID() == deleted.GetUID() {
			return errors.Join(fmt.Errorf("%s was deleted, and has not come back", obj), client.IgnoreNotFound(err))
		}
		return nil
	})
}
