package webapp

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// keepers are tools that apply a resource from a source of their own, with the labels, annotations and field managers that they leave on it.
var keepers = []struct {
	name  string
	marks []string
}{
	{"Flux", []string{"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name", "kustomize-controller"}},
	{"Argo CD", []string{"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd-controller", "argocd-application-controller"}},
	{"Fleet", []string{"objectset.rio.cattle.io/hash"}},
	{"Config Sync", []string{"configsync.gke.io/resource-id"}},
	{"Helm", []string{"meta.helm.sh/release-name"}},
}

// keeperOf returns the tool that owns a WebApp, or "".
func keeperOf(a *app) string {
	isLeft := func(mark string) bool {
		return a.Labels[mark] != "" || a.Annotations[mark] != "" ||
			slices.ContainsFunc(a.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == mark })
	}
	for _, keeper := range keepers {
		if slices.ContainsFunc(keeper.marks, isLeft) {
			return keeper.name
		}
	}
	return ""
}

func (s *session) warnOfKeeper(a *app) {
	if keeper := keeperOf(a); keeper != "" {
		s.warn("%s owns %s, and will undo this change when it next applies it. Make the same change in its source", keeper, a.Name)
	}
}
