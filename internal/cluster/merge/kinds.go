package merge

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// This file holds what managed fields do not tell of Kubernetes' own kinds.

var (
	clusterRole    = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	serviceAccount = schema.GroupKind{Kind: "ServiceAccount"}
)

// isTheClusters reports whether a field is not the manifest's to set, whatever it says.
func (m *merger) isTheClusters(f field) bool {
	switch f.path {
	case "apiVersion":
		return true
	case "status":
		return f.isUnchanged()
	case "rules":
		return m.kind == clusterRole && m.Desired.Object["aggregationRule"] != nil
	}
	return false
}

// mayGrow reports whether platforms append to a list, although the API server takes it for one value.
func (m *merger) mayGrow(f field) bool {
	if m.kind != serviceAccount || f.path != "imagePullSecrets" {
		return false
	}
	// With no earlier manifest and no other writer, what is there can only be from a release before this one.
	return f.owners.includeStranger() || slices.ContainsFunc(f.before, func(before any) bool { return before != nil })
}

// isUnion reports whether a table's type decides which other fields it may have. The server
// keeps the defaults of the old type, and then refuses the new one over them.
func (m *merger) isUnion(f field) bool {
	return m.typed && slices.Contains([]string{"strategy", "updateStrategy", "seccompProfile", "appArmorProfile"}, f.name)
}

// isClosedTable reports whether a table is empty on purpose, as a selector of all pods is, and a stranger has filled it.
func (m *merger) isClosedTable(f field) bool {
	want, _ := f.want.(map[string]any)
	return m.typed && len(want) == 0 && f.isUnchanged() && f.owners.areWhole() && f.owners.includeStranger()
}

// replicas can be ours and still differ from the manifest, since an upgrade keeps the count of an autoscaler that may later go.
const replicas = "spec.replicas"

// isData reports whether f is the data of a Secret or a ConfigMap, or one key of it.
func (m *merger) isData(f field) bool {
	table, _, _ := strings.Cut(f.path, ".")
	return m.typed && m.kind.Group == "" && (table == "data" || table == "binaryData")
}

func isMetadataMap(f field) bool {
	return strings.HasSuffix(f.path, "metadata.labels") || strings.HasSuffix(f.path, "metadata.annotations")
}

// isInPodSpec reports whether f describes pods. No controller fills in a blank there, so one that is filled was edited.
func isInPodSpec(f field) bool { return strings.Contains(f.path, "template.spec.") }
