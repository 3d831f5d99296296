{{/* Users' text reaches YAML only as JSON, with the characters escaped that JSON allows and YAML does not. */}}
{{- define "webapp.json" -}}
{{- $json := toJson . -}}
{{- range regexFindAll `[\x7f-\x9f\x{feff}\x{fffe}\x{ffff}]` $json -1 | uniq -}}
{{- $json = replace . (printf "%+q" . | trimAll `"`) $json -}}
{{- end -}}
{{- $json -}}
{{- end -}}

{{/* Writes a dict's entries as fields, one a line. */}}
{{- define "webapp.fields" -}}
{{- range $name, $value := . }}
{{ $name }}: {{ include "webapp.json" $value }}
{{- end -}}
{{- end -}}

{{- define "webapp.selector" -}}
{"app.kubernetes.io/name": "webapp", "app.kubernetes.io/instance": {{ quote .Release.Name }}}
{{- end -}}

{{- define "webapp.labels" -}}
{"app.kubernetes.io/name": "webapp", "app.kubernetes.io/instance": {{ quote .Release.Name }}, "app.kubernetes.io/managed-by": "Helm"}
{{- end -}}

{{- define "webapp.metadata" -}}
name: {{ quote .Release.Name }}
namespace: {{ quote .Release.Namespace }}
labels: {{ include "webapp.labels" . }}
{{- end -}}

{{- define "webapp.url" -}}
{{- $tls := or (dig "ingress" "tlsSecretName" "" .) (dig "gateway" "sectionName" "" . | contains "https") -}}
{{- range .hosts -}}
{{- if not (hasPrefix "*" .) -}}
{{ if $tls }}https{{ else }}http{{ end }}://{{ . }}{{ $.path | default "/" }}
{{- break -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* A digest of the Secrets and ConfigMaps that the pods use. Their UIDs salt it, so it cannot be used to guess a password. */}}
{{- define "webapp.configDigest" -}}
{{- $sources := concat (.Values.files | default list) (.Values.volumes | default list) -}}
{{- range concat (list .Values) (.Values.sidecars | default list) (.Values.initContainers | default list) -}}
{{- $sources = concat $sources (.envFrom | default list) -}}
{{- range .env }}{{ with .valueFrom }}{{ $sources = append $sources . }}{{ end }}{{ end -}}
{{- end -}}
{{- $used := dict -}}
{{- range $sources -}}
{{- with or .secretKeyRef .secretRef .secret }}{{ $_ := set $used (print "Secret/" (or .name .secretName)) true }}{{ end -}}
{{- with or .configMapKeyRef .configMapRef .configMap }}{{ $_ := set $used (print "ConfigMap/" .name) true }}{{ end -}}
{{- end -}}
{{- $found := list -}}
{{- range $ref, $_ := $used -}}
{{- with lookup "v1" (dir $ref) $.Release.Namespace (base $ref) -}}
{{- $found = append $found (list .metadata.uid .data .binaryData) -}}
{{- end -}}
{{- end -}}
{{- with $found }}{{ toJson . | sha256sum }}{{ end -}}
{{- end -}}

{{- define "webapp.migrationID" -}}
{{- list .Release.Name .Values.image .Values.migration | toJson | sha256sum | trunc 10 -}}
{{- end -}}

{{/* The migrations that have succeeded, newest first, as the live Deployment remembers them. */}}
{{- define "webapp.migrated" -}}
{{- lookup "apps/v1" "Deployment" .Release.Namespace .Release.Name | dig "metadata" "annotations" "myapp.example.com/migrated" "" -}}
{{- end -}}
