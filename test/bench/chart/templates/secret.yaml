{{- if .Values.lookup }}{{ $_ := lookup "v1" "Secret" .Release.Namespace "absent" }}{{ end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "bench.metadata" . | nindent 2 }}
data:
  password: {{ sha256sum .Release.Name | b64enc }}
