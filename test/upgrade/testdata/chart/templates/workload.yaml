{{- $password := randAlphaNum 20 | b64enc }}
{{- if eq .Values.password "kept" }}
{{- $password = lookup "v1" "Secret" .Release.Namespace .Release.Name | dig "data" "password" $password }}
{{- end }}
{{- if .Values.password }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "widget.metadata" . | nindent 2 }}
data: {password: {{ quote $password }}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "widget.metadata" . | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: pods, app.kubernetes.io/instance: {{ .Release.Name }}}
  template:
    metadata:
      labels: {{ include "widget.podLabels" (dict "root" . "part" "pods") }}
      {{- $config := list }}
      {{- range .Values.envFrom }}
      {{- $config = append $config (lookup "v1" "Secret" $.Release.Namespace .secretRef.name).data }}
      {{- end }}
      {{- if eq .Values.password "kept" }}{{ $config = append $config $password }}{{ end }}
      annotations: {test.example.com/config-digest: {{ toJson $config | sha256sum | quote }}}
    spec:
      containers: [{name: app, image: {{ quote .Values.image }}}]
---
apiVersion: v1
kind: Service
metadata:
  {{- include "widget.metadata" . | nindent 2 }}
  annotations: {test.example.com/chart-version: {{ .Chart.Version }}}
spec:
  selector: {app.kubernetes.io/name: pods, app.kubernetes.io/instance: {{ .Release.Name }}}
  ports: [{port: 80}]
