apiVersion: v1
kind: Service
metadata:
  {{- include "webapp.metadata" . | nindent 2 }}
  {{- with (.Values.service).annotations }}
  annotations: {{ include "webapp.json" . }}
  {{- end }}
spec:
  type: ClusterIP
  selector: {{ include "webapp.selector" . }}
  ports:
    - {name: http, port: 80, targetPort: http}
    {{- range .Values.extraPorts }}
    - {{ merge (dict "targetPort" .name) . | toJson }}
    {{- end }}
