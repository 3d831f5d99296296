{{- if and .Values.autoscaling (not .Values.stopped) -}}
{{- $autoscaling := .Values.autoscaling -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "webapp.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ quote .Release.Name }}}
  minReplicas: {{ int .Values.replicas }}
  maxReplicas: {{ int $autoscaling.maxReplicas }}
  {{- with $autoscaling.metrics }}
  metrics: {{ include "webapp.json" . }}
  {{- else }}
  {{- /* A metric of the whole pod has no value while a sidecar lacks a CPU request. */}}
  metrics:
    - type: ContainerResource
      containerResource:
        name: cpu
        container: app
        target: {type: Utilization, averageUtilization: {{ $autoscaling.targetCPUPercent | default 80 | int }}}
  {{- end }}
  {{- with $autoscaling.behavior }}
  behavior: {{ toJson . }}
  {{- end }}
{{- end }}
