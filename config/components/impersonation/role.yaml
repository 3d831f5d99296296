apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp-operator-impersonation
  labels:
    app.kubernetes.io/name: webapp-operator
rules:
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [deployer]
  verbs: [impersonate]
# The API server does not look whether an impersonated account exists, so the operator does.
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: webapp-operator-impersonation
  labels:
    app.kubernetes.io/name: webapp-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: webapp-operator-impersonation
subjects:
- kind: ServiceAccount
  name: webapp-operator
