# For people and pipelines. Bind them in a namespace with a RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp-viewer
rules:
- apiGroups: [myapp.example.com]
  resources: [webapps]
  verbs: [get, list, watch]
- apiGroups: [myapp.example.com]
  resources: [webapps/status, webapps/scale]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp-editor
rules:
- apiGroups: [myapp.example.com]
  resources: [webapps]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [myapp.example.com]
  resources: [webapps/scale]
  verbs: [get, update, patch]
- apiGroups: [myapp.example.com]
  resources: [webapps/status]
  verbs: [get]
