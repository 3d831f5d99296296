{{- $values := .Values }}
{{- $rollout := $values.rollout }}
{{- $selector := dict "matchLabels" (include "webapp.selector" . | fromJson) }}

{{- $app := pick $values "image" "imagePullPolicy" "command" "args" "env" "envFrom" "resources" }}
{{- $ports := list (dict "name" "http" "containerPort" $values.port) }}
{{- range $values.extraPorts }}{{ $ports = append $ports (dict "name" .name "containerPort" .port) }}{{ end }}
{{- $_ := set $app "ports" $ports }}
{{- with $rollout.drainSeconds }}{{ $_ := set $app "lifecycle" (dict "preStop" (dict "sleep" (dict "seconds" .))) }}{{ end }}

{{- $hint := "Set spec.port to the port that the application listens on." }}
{{- $readiness := dict "periodSeconds" 2 "timeoutSeconds" 2 "failureThreshold" 5 }}
{{- with $values.healthPath }}
{{- $hint = "Set spec.healthPath and spec.port to a path and port that the application answers on." }}
{{- $_ := set $readiness "httpGet" (dict "path" . "port" "http") }}
{{- else }}
{{- $_ := set $readiness "tcpSocket" (dict "port" "http") }}
{{- end }}
{{- $_ := set $app "readinessProbe" $readiness }}
{{- range $kind, $probe := $values.probes }}{{ $_ := set $app (print $kind "Probe") $probe }}{{ end }}
{{- if or $values.probes.readiness $values.probes.startup }}{{ $hint = "Check spec.probes and spec.port." }}{{ end }}

{{- $annotations := dict }}
{{- if $values.restartOnConfigChange }}
{{- with include "webapp.configDigest" . }}{{ $_ := set $annotations "myapp.example.com/config-digest" . }}{{ end }}
{{- end -}}

apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "webapp.metadata" . | nindent 2 }}
  annotations:
    myapp.example.com/primary: "true"
    myapp.example.com/probe-hint: {{ $hint }}
    {{- if $values.stopped }}
    myapp.example.com/stopped: "true"
    {{- end }}
    {{- with $values.expose }}{{ with include "webapp.url" . }}
    myapp.example.com/url: {{ toJson . }}
    {{- end }}{{ end }}
    {{- if $values.migration }}
    {{- $migrated := include "webapp.migrated" . | splitList " " | compact }}
    {{- if not $values.stopped }}{{ $migrated = prepend $migrated (include "webapp.migrationID" .) | uniq }}{{ end }}
    {{- with $migrated }}
    myapp.example.com/migrated: {{ chunk 50 . | first | join " " | toJson }}
    {{- end }}
    {{- end }}
spec:
  replicas: {{ include "webapp.replicas" . }}
  {{- with $rollout.minReadySeconds }}
  minReadySeconds: {{ int . }}
  {{- end }}
  selector: {{ toJson $selector }}
  strategy:
    type: {{ toJson $rollout.strategy }}
    {{- if eq $rollout.strategy "RollingUpdate" }}
    rollingUpdate: {{ pick $rollout "maxSurge" "maxUnavailable" | toJson }}
    {{- end }}
  template:
    {{- include "webapp.pod" (dict "root" . "name" "webapp" "annotations" $annotations "app" $app) | nindent 4 }}
      terminationGracePeriodSeconds: {{ add $rollout.drainSeconds $rollout.shutdownSeconds }}
      {{- $spread := hasKey $values.scheduling "topologySpreadConstraints" | not }}
      {{- with $values.scheduling.affinity }}
      affinity: {{ include "webapp.json" . }}
      {{- else }}{{ if $spread }}
      {{- /* Where nodes have no zone, the scheduler ignores both constraints below. */}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {{ toJson $selector }}}
      {{- end }}{{ end }}
      {{- if $spread }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - {topologyKey: {{ . }}, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {{ toJson $selector }}}
        {{- end }}
      {{- else if $values.scheduling.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range $values.scheduling.topologySpreadConstraints }}
        - {{ include "webapp.json" (set (omit .) "labelSelector" (dig "labelSelector" $selector .)) }}
        {{- end }}
      {{- end }}
