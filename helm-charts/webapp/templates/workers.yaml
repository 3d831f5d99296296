{{- $snapshot := dict "root" . }}
{{- include "webapp.snapshot" $snapshot }}
{{- $values := $snapshot.values }}
{{- $rollout := $values.rollout }}
{{- range $values.workers }}
{{- $name := print $.Release.Name "-" .name }}
{{- $selector := dict "matchLabels" (dict "app.kubernetes.io/name" "webapp-worker" "app.kubernetes.io/instance" $.Release.Name "myapp.example.com/process" .name) }}
{{- $annotations := include "webapp.configAnnotations" (dict "root" $ "name" $name "processes" (list .)) | fromJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ include "webapp.labels" $ }}
  annotations:
    myapp.example.com/process: {{ quote .name }}
spec:
  replicas: {{ ternary 0 (dig "replicas" 1 .) ($values.stopped | default false) | int }}
  {{- /* A worker has no probe, so only staying up can show that it works. */}}
  minReadySeconds: {{ dig "minReadySeconds" 15 . | int }}
  selector: {{ toJson $selector }}
  strategy:
    type: {{ toJson $rollout.strategy }}
    {{- if eq $rollout.strategy "RollingUpdate" }}
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
    {{- end }}
  template:
    {{- include "webapp.sidePod" (dict "root" $ "values" $values "name" "webapp-worker" "process" .name "annotations" $annotations "own" .) | nindent 4 }}
      terminationGracePeriodSeconds: {{ int $rollout.shutdownSeconds }}
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {{ toJson $selector }}}
{{- end }}
