{{- with (.Values.expose).gateway -}}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "webapp.metadata" $ | nindent 2 }}
spec:
  parentRefs:
    - {{ merge (dict "group" "gateway.networking.k8s.io" "kind" "Gateway") . | toJson }}
  hostnames: {{ toJson $.Values.expose.hosts }}
  rules:
    - matches:
        - path: {type: PathPrefix, value: {{ $.Values.expose.path | default "/" | toJson }}}
      backendRefs:
        - {group: "", kind: Service, name: {{ quote $.Release.Name }}, port: 80, weight: 1}
{{- end }}
