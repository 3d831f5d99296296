apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ eq .Values.fate "conflict" | ternary "stranger" .Release.Name }}
data:
  change: {{ .Values.change }}
  copied: {{ lookup "v1" "Secret" .Release.Namespace "shared" | dig "data" "password" "" | b64dec | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: 1
  revisionHistoryLimit: 1
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      # The simulated node never starts a manual pod.
      labels: {app: {{ .Release.Name }}, change: {{ .Values.change }}, test.example.com/manual: "{{ eq .Values.fate "bad-image" }}"}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: app, image: app}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migration
  labels: {change: {{ .Values.change }}}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  activeDeadlineSeconds: {{ eq .Values.fate "bad-hook" | ternary 1 300 }}
  template:
    metadata:
      labels: {test.example.com/manual: "{{ eq .Values.fate "bad-hook" }}"}
    spec:
      terminationGracePeriodSeconds: 0
      restartPolicy: Never
      containers: [{name: migration, image: migration}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-test
  annotations: {helm.sh/hook: test, helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
