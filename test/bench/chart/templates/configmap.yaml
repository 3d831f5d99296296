apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "bench.metadata" . | nindent 2 }}
data:
  version: {{ .Values.version }}
