package crd

import (
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/cluster/manifest"
)

// OwnedError says that a CRD was left as it is, because it is someone else's to change.
type OwnedError struct {
	Name, Owner string
	// Release is the owner, if that is a Helm release.
	Release types.NamespacedName
}

func (e *OwnedError) Error() string {
	return fmt.Sprintf("CRD %s differs from the chart's, and is left alone because it belongs to %s", e.Name, e.Owner)
}

// ownerOf returns nil for a CRD that nobody claims, as is the case for one that Helm made from crds/.
func ownerOf(def *apiextensionsv1.CustomResourceDefinition) *OwnedError {
	owned := &OwnedError{Name: def.Name, Owner: manifest.DescribeOwner(def), Release: manifest.ReleaseOf(def)}
	switch {
	case owned.Owner != "":
	case def.Labels["helm.toolkit.fluxcd.io/name"] != "" || def.Labels["kustomize.toolkit.fluxcd.io/name"] != "":
		owned.Owner = "Flux"
	case def.Annotations["argocd.argoproj.io/tracking-id"] != "":
		owned.Owner = "Argo CD"
	default:
		return nil
	}
	return owned
}

func managedByOLM(def *apiextensionsv1.CustomResourceDefinition) bool {
	for key := range def.Labels {
		if key == "olm.managed" || strings.HasPrefix(key, "operators.coreos.com/") {
			return true
		}
	}
	return false
}
