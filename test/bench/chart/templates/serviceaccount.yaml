apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "bench.metadata" . | nindent 2 }}
