{{- $snapshot := dict "root" . }}
{{- include "webapp.snapshot" $snapshot }}
{{- range $ref, $copy := $snapshot.copies }}
---
apiVersion: v1
{{- if hasPrefix "Secret/" $ref }}
kind: Secret
{{- else }}
kind: ConfigMap
{{- end }}
metadata:
  name: {{ quote $copy.name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ include "webapp.labels" $ }}
  annotations:
    myapp.example.com/copy-of: {{ base $ref | quote }}
    myapp.example.com/keep-with-revision: "true"
immutable: true
{{- include "webapp.fields" (pick $copy.source "data" "binaryData") }}
{{- end }}
