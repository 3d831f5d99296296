//go:build upgrade

package upgrade

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

var (
	jobs = schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}
	pods = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	// childKinds are the namespaced kinds that the two charts render here, apart from Jobs.
	childKinds = []schema.GroupVersionKind{
		{Group: "apps", Version: "v1", Kind: "Deployment"},
		{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
		{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
		{Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"},
		{Version: "v1", Kind: "Secret"},
		{Version: "v1", Kind: "Service"},
		{Version: "v1", Kind: "ServiceAccount"},
	}
)

// snapshot is what a user can see of a resource and its release.
type snapshot struct {
	Reason status.Reason
	// Generation is the resource's, which rises if anything rewrites its spec.
	Generation int64
	History    string
	// Children are keyed by kind, since each chart renders one of a kind. They lack status and the server's bookkeeping.
	Children map[string]*unstructured.Unstructured
	// Jobs are those of hooks, and Pods those of the Deployment, by name.
	Jobs, Pods map[string]types.UID
}

func (a app) snapshot() snapshot {
	a.T.Helper()
	found, _ := a.Status(a.ref)
	s := snapshot{
		Reason: status.Reason(found.Ready().Reason), History: a.History(a.name),
		Children: a.children(), Jobs: map[string]types.UID{}, Pods: map[string]types.UID{},
	}
	if resource := a.Get(a.ref); resource != nil {
		s.Generation = resource.GetGeneration()
	}
	for _, job := range a.list(jobs) {
		s.Jobs[job.GetName()] = job.GetUID()
	}
	for _, pod := range a.list(pods) {
		if _, isOfDeployment := pod.GetLabels()["pod-template-hash"]; isOfDeployment && pod.GetDeletionTimestamp() == nil {
			s.Pods[pod.GetName()] = pod.GetUID()
		}
	}
	return s
}

func (a app) children() map[string]*unstructured.Unstructured {
	a.T.Helper()
	var found []unstructured.Unstructured
	for _, gvk := range childKinds {
		found = append(found, a.list(gvk)...)
	}
	if role := a.Get(a.clusterRole()); role != nil {
		found = append(found, *role)
	}
	children := map[string]*unstructured.Unstructured{}
	for _, child := range found {
		delete(child.Object, "status")
		child.SetResourceVersion("")
		child.SetManagedFields(nil)
		children[child.GetKind()] = &child
	}
	return children
}

// list returns the release's objects of one kind.
func (a app) list(gvk schema.GroupVersionKind) []unstructured.Unstructured {
	a.T.Helper()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(gvk)
	a.Must(a.Client.List(a.T.Context(), &list, client.InNamespace(a.Namespace), client.MatchingLabels{instanceLabel: a.name}))
	return list.Items
}

func refOf(obj unstructured.Unstructured) harness.Ref {
	return harness.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Name: obj.GetName()}
}

// podTemplate returns the Deployment's, or nil.
func (s snapshot) podTemplate() any {
	if deployment := s.Children["Deployment"]; deployment != nil {
		template, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template")
		return template
	}
	return nil
}

func (s snapshot) childUIDs() map[string]types.UID {
	uids := map[string]types.UID{}
	for kind, child := range s.Children {
		uids[kind] = child.GetUID()
	}
	return uids
}
