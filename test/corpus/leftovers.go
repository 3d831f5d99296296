package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
)

// census is the metadata of every object in a cluster.
type census map[types.UID]metav1.PartialObjectMetadata

func (s *site) takeCensus(ctx context.Context) (census, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return nil, err
	}
	groups, err := discoverer.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // A chart's aggregated API has no server here.
		return nil, err
	}
	found := census{}
	for _, served := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		for _, resource := range served.APIResources {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(schema.FromAPIVersionAndKind(served.GroupVersion, resource.Kind+"List"))
			if err := s.client.List(ctx, list); err != nil {
				return nil, fmt.Errorf("list %s: %w", resource.Name, err)
			}
			for _, item := range list.Items {
				item.APIVersion, item.Kind = served.GroupVersion, resource.Kind
				found[item.UID] = item
			}
		}
	}
	return found, nil
}

// lasting names the objects that `helm uninstall` leaves too.
type lasting []namePattern

type namePattern struct {
	kind, name string
	// isPrefix is set if the cluster chooses the end of the name.
	isPrefix bool
}

// addAll adds every object of a stream of YAML.
func (l *lasting) addAll(stream string) error {
	objects, err := parseObjects(stream)
	for _, obj := range objects {
		if obj.GetName() == "" {
			*l = append(*l, namePattern{obj.GetKind(), obj.GetGenerateName(), true})
		} else {
			*l = append(*l, namePattern{obj.GetKind(), obj.GetName(), false})
		}
	}
	return err
}

// addRelease adds a revision's kept objects, its StatefulSets' claims, and the hooks that run and are not deleted on success.
func (l *lasting) addRelease(r release) error {
	objects, err := parseObjects(r.Manifest)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if obj.kept {
			*l = append(*l, namePattern{obj.GetKind(), obj.GetName(), false})
		}
		if obj.GetKind() == "StatefulSet" {
			*l = append(*l, claimsOf(obj)...)
		}
	}
	for _, hook := range r.Hooks {
		runs := slices.ContainsFunc(hook.Events, func(event string) bool { return event != "test" && !strings.HasSuffix(event, "rollback") })
		// Helm deletes no CRD that is a hook, whatever its policy.
		if runs && (!slices.Contains(hook.DeletePolicies, "hook-succeeded") || isCRD(hook.Manifest)) {
			if err := l.addAll(hook.Manifest); err != nil {
				return err
			}
		}
	}
	return nil
}

func isCRD(manifest string) bool {
	objects, _ := parseObjects(manifest) // A hook that cannot be parsed has already failed its release.
	return len(objects) == 1 && objects[0].GetKind() == "CustomResourceDefinition"
}

func claimsOf(statefulSet object) (claims []namePattern) {
	templates, _, _ := unstructured.NestedSlice(statefulSet.Object, "spec", "volumeClaimTemplates")
	for _, template := range templates {
		fields, _ := template.(map[string]any)
		name, _, _ := unstructured.NestedString(fields, "metadata", "name")
		claims = append(claims, namePattern{"PersistentVolumeClaim", name + "-" + statefulSet.GetName() + "-", true})
	}
	return claims
}

func (l lasting) has(obj metav1.PartialObjectMetadata) bool {
	return slices.ContainsFunc(l, func(p namePattern) bool {
		return p.kind == obj.Kind && (p.name == obj.Name || p.isPrefix && strings.HasPrefix(obj.Name, p.name))
	})
}

// leftovers returns the objects that are new since before, and have no reason to stay.
func leftovers(before, after census, allowed lasting) (left []string) {
	var stays func(uid types.UID, depth int) bool
	stays = func(uid types.UID, depth int) bool {
		obj, exists := after[uid]
		if _, isOld := before[uid]; !exists || isOld {
			return exists
		}
		// The depth bounds a cycle of owners.
		hasOwner := depth < 10 && slices.ContainsFunc(obj.OwnerReferences, func(owner metav1.OwnerReference) bool { return stays(owner.UID, depth+1) })
		return hasOwner || allowed.has(obj) || isTheClustersOwn(obj)
	}
	for uid, obj := range after {
		if !stays(uid, 0) {
			left = append(left, obj.Kind+" "+strings.TrimPrefix(obj.Namespace+"/"+obj.Name, "/"))
		}
	}
	slices.Sort(left)
	return left
}

// isTheClustersOwn reports whether the control plane made an object, without an owner reference, for one that is judged by itself.
func isTheClustersOwn(obj metav1.PartialObjectMetadata) bool {
	switch obj.Kind {
	case "Event", "IPAddress":
		return true
	case "Endpoints":
		return obj.Labels["endpoints.kubernetes.io/managed-by"] != ""
	case "APIService":
		return obj.Labels["kube-aggregator.kubernetes.io/automanaged"] != ""
	case "PersistentVolume":
		return strings.HasPrefix(obj.Name, "pvc-")
	case "ServiceAccount":
		return obj.Name == "default"
	case "ConfigMap":
		return obj.Name == "kube-root-ca.crt"
	}
	return false
}
