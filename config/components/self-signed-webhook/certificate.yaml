# The operator fills this in.
apiVersion: v1
kind: Secret
metadata:
  name: webapp-operator-webhook
  namespace: webapp-operator-system
  labels:
    app.kubernetes.io/name: webapp-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp-operator-webhook
  labels:
    app.kubernetes.io/name: webapp-operator
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [webapp-operator]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: webapp-operator-webhook
  labels:
    app.kubernetes.io/name: webapp-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: webapp-operator-webhook
subjects:
- kind: ServiceAccount
  name: webapp-operator
