{{- if eq .Values.foo .Values.name }}
  {{- fail "foo must differ from name" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | toJson }}
data:
  name: {{ .Values.name | toJson }}
  foo: {{ .Values.foo | toJson }}
  {{- with .Values.host }}
  host: {{ toJson . }}
  {{- end }}
