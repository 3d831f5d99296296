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
---
# For kubectl webapp logs, and the logs that wait shows. It reads those of every pod in the namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp-log-reader
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [list]
---
# For kubectl webapp run. This is full access to pods, and through them to every Secret and account of the namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp-runner
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [get, create, delete]
- apiGroups: [""]
  resources: [pods/attach]
  verbs: [get, create]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [list]
