{{- define "widget.metadata" -}}
name: {{ .Release.Name }}
labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
{{- end -}}

{{/* Takes the root context, and "hook" or "pods" for the pods that are to be labelled. */}}
{{- define "widget.podLabels" -}}
{{- $labels := dict "app.kubernetes.io/name" .part "app.kubernetes.io/instance" .root.Release.Name -}}
{{- if and (eq .root.Values.brokenByChart .part) (eq .root.Chart.Version "2.0.0") -}}
{{- $_ := set $labels "test.example.com/manual" "true" -}}
{{- end -}}
{{- merge $labels .root.Values.podLabels (eq .part "hook" | ternary .root.Values.hookPodLabels dict) | toJson -}}
{{- end -}}
