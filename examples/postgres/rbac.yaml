# Bind this to the operator that serves PostgresCluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postgres-operator
rules:
- apiGroups: [postgres-operator.example.com]
  resources: [postgresclusters]
  verbs: [get, list, watch, patch]
- apiGroups: [postgres-operator.example.com]
  resources: [postgresclusters/status, postgresclusters/finalizers]
  verbs: [update]
- apiGroups: [postgresql.cnpg.io]
  resources: [clusters, scheduledbackups]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
# This lets a WebApp depend on a PostgresCluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: postgrescluster-reader
rules:
- apiGroups: [postgres-operator.example.com]
  resources: [postgresclusters]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: webapp-operator-postgrescluster-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: postgrescluster-reader}
subjects:
- {kind: ServiceAccount, namespace: webapp-operator-system, name: webapp-operator}
