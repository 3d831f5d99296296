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
The operator leaves an autoscaled count alone by itself, and needs a manifest that holds still.
Plain Helm has to be given the live count: Helm 3 would reset it, and Helm 4 would refuse to.
*/}}
{{- define "webapp.replicas" -}}
{{- $count := ternary 0 .Values.replicas (.Values.stopped | default false) -}}
{{- if and .Values.autoscaling (not .Values.stopped) -}}
{{- $live := dict "root" . "ref" (print "Deployment/" .Release.Name) -}}
{{- include "webapp.find" $live }}{{ $live = $live.found -}}
{{- if not (dig "metadata" "labels" "helm.sdk.operatorframework.io/chart" "" $live) -}}
{{- $count = dig "spec" "replicas" 0 $live | default $count -}}
{{- end -}}
{{- end -}}
{{- int $count -}}
{{- end -}}

{{- define "webapp.migrationID" -}}
{{- concat (list .Release.Name .Values.image .Values.migration) (list .Values.migrateAt | compact) | toJson | sha256sum | trunc 10 -}}
{{- end -}}

{{/* The migrations that have succeeded, newest first. */}}
{{- define "webapp.migrated" -}}
{{- include "webapp.remembered" (list . "migrated") -}}
{{- end -}}

{{/* What the live Deployment remembers in one of our annotations. It takes a list of the root context and the annotation's name. */}}
{{- define "webapp.remembered" -}}
{{- $live := dict "root" (first .) "ref" (print "Deployment/" (first .).Release.Name) -}}
{{- include "webapp.find" $live -}}
{{- dig "metadata" "annotations" (print "myapp.example.com/" (last .)) "" $live.found -}}
{{- end -}}

{{/*
Sets .found to the object that .ref names, such as Secret/db, or to an empty table.
It reads each once, so that all templates see the same version of it.
*/}}
{{- define "webapp.find" -}}
{{- if not (hasKey .root "Found") }}{{ $_ := set .root "Found" dict }}{{ end -}}
{{- if not (hasKey .root.Found .ref) -}}
{{- $_ := set .root.Found .ref (lookup (hasPrefix "Deployment/" .ref | ternary "apps/v1" "v1") (dir .ref) .root.Release.Namespace (base .ref)) -}}
{{- end -}}
{{- $_ := set . "found" (get .root.Found .ref) -}}
{{- end -}}
