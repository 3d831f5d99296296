{{- $snapshot := dict "root" . }}
{{- include "webapp.snapshot" $snapshot }}
{{- $values := $snapshot.values }}
{{- range $values.schedules }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ print $.Release.Name "-" .name | quote }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ include "webapp.labels" $ }}
  annotations:
    myapp.example.com/process: {{ quote .name }}
spec:
  schedule: {{ toJson .cron }}
  timeZone: {{ .timeZone | default "Etc/UTC" | toJson }}
  suspend: {{ or .suspend $values.stopped | default false }}
  concurrencyPolicy: Forbid
  {{- /* Otherwise the end of a stop would at once start the run that it had skipped. */}}
  startingDeadlineSeconds: 300
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: {{ .timeoutSeconds | default 3600 | int }}
      template:
        {{- include "webapp.sidePod" (dict "root" $ "values" $values "name" "webapp-schedule" "process" .name "annotations" dict "own" .) | nindent 8 }}
          restartPolicy: Never
          terminationGracePeriodSeconds: {{ int $values.rollout.shutdownSeconds }}
{{- end }}
