package chart

import (
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// IsKustomization reports whether a file under crds/ is kustomize's index of that folder, which no cluster accepts.
// A chart hides it with .helmignore, but that has no effect in an archive that was made with tar.
func IsKustomization(file *File) bool {
	var head metav1.TypeMeta
	// For kustomize, the kind is optional.
	return strings.HasPrefix(path.Base(file.Name), "kustomization.") && yaml.Unmarshal(file.Data, &head) == nil &&
		(head.APIVersion == "" || head.GroupVersionKind().Group == "kustomize.config.k8s.io")
}
