{{- if hasKey (.Values.expose | default dict) "ingress" -}}
{{- $expose := .Values.expose -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "webapp.metadata" . | nindent 2 }}
  {{- with $expose.ingress.annotations }}
  annotations: {{ include "webapp.json" . }}
  {{- end }}
spec:
  {{- with $expose.ingress.className }}
  ingressClassName: {{ toJson . }}
  {{- end }}
  {{- with $expose.ingress.tlsSecretName }}
  tls:
    - {secretName: {{ toJson . }}, hosts: {{ toJson $expose.hosts }}}
  {{- end }}
  rules:
    {{- range $expose.hosts }}
    - host: {{ toJson . }}
      http:
        paths:
          - path: {{ $expose.path | default "/" | toJson }}
            pathType: Prefix
            backend:
              service: {name: {{ quote $.Release.Name }}, port: {name: http}}
    {{- end }}
{{- end }}
