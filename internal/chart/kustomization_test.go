package chart

import "testing"

func TestIsKustomization(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       bool
	}{
		{"crds/kustomization.yaml", "---\nkind: Kustomization\napiVersion: kustomize.config.k8s.io/v1beta1\nresources: [a.yaml]", true},
		{"crds/extra/kustomization.yml", "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component}", true},
		{"crds/kustomization.yaml", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}", false},
		{"crds/kustomization.yaml", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization}", false},
		{"crds/kustomization.yaml", "resources: [a.yaml]", true},
		{"crds/kustomization.yaml", "{broken", false},
	} {
		if got := IsKustomization(&File{Name: c.name, Data: []byte(c.text)}); got != c.want {
			t.Errorf("%s with %q gives %t", c.name, c.text, got)
		}
	}
}
