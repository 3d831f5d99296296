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

{{/*
A digest of the Secrets and ConfigMaps that the pods use. Their UIDs salt it, so it cannot be used to guess a password.
The operator tells the first UID of one that was made anew, as by a restore, so that the same data rolls no pod.
While a required one is missing no new pod could start, so the live digest stands.
*/}}
{{- define "webapp.configDigest" -}}
{{- $sources := concat (.Values.files | default list) (.Values.volumes | default list) -}}
{{- range concat (list .Values) (.Values.sidecars | default list) (.Values.initContainers | default list) -}}
{{- $sources = concat $sources (.envFrom | default list) -}}
{{- range .env }}{{ with .valueFrom }}{{ $sources = append $sources . }}{{ end }}{{ end -}}
{{- end -}}
{{- $used := dict -}}
{{- $required := dict -}}
{{- range $sources -}}
{{- $secret := or .secretKeyRef .secretRef .secret -}}
{{- with or $secret .configMapKeyRef .configMapRef .configMap -}}
{{- $ref := print (empty $secret | ternary "ConfigMap/" "Secret/") (or .name .secretName) -}}
{{- $_ := set $used $ref true -}}
{{- if not .optional }}{{ $_ := set $required $ref true }}{{ end -}}
{{- end -}}
{{- end -}}
{{- $found := list -}}
{{- range $ref, $_ := $used -}}
{{- with lookup "v1" (dir $ref) $.Release.Namespace (base $ref) -}}
{{- $found = append $found (list (.metadata.firstUID | default .metadata.uid) .data .binaryData) -}}
{{- $_ := unset $required $ref -}}
{{- end -}}
{{- end -}}
{{- with and $required (lookup "apps/v1" "Deployment" .Release.Namespace .Release.Name) -}}
{{- dig "spec" "template" "metadata" "annotations" "myapp.example.com/config-digest" "" . -}}
{{- else -}}
{{- with $found }}{{ toJson . | sha256sum }}{{ end -}}
{{- end -}}
{{- end -}}

{{/*
The operator leaves an autoscaled count alone by itself, and needs a manifest that holds still.
Plain Helm has to be given the live count: Helm 3 would reset it, and Helm 4 would refuse to.
*/}}
{{- define "webapp.replicas" -}}
{{- $count := ternary 0 .Values.replicas (.Values.stopped | default false) -}}
{{- if and .Values.autoscaling (not .Values.stopped) -}}
{{- $live := lookup "apps/v1" "Deployment" .Release.Namespace .Release.Name -}}
{{- if not (dig "metadata" "labels" "helm.sdk.operatorframework.io/chart" "" $live) -}}
{{- $count = dig "spec" "replicas" 0 $live | default $count -}}
{{- end -}}
{{- end -}}
{{- int $count -}}
{{- end -}}

{{- define "webapp.migrationID" -}}
{{- list .Release.Name .Values.image .Values.migration | toJson | sha256sum | trunc 10 -}}
{{- end -}}

{{/* The migrations that have succeeded, newest first, as the live Deployment remembers them. */}}
{{- define "webapp.migrated" -}}
{{- lookup "apps/v1" "Deployment" .Release.Namespace .Release.Name | dig "metadata" "annotations" "myapp.example.com/migrated" "" -}}
{{- end -}}
