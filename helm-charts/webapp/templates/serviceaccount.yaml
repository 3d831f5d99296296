{{- if not .Values.serviceAccount.name -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "webapp.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ include "webapp.json" . }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
