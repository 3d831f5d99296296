{{- if .Values.scaling.max }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .Release.Name | toJson }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}-deploy}
  minReplicas: {{ .Values.scaling.min }}
  maxReplicas: {{ max .Values.scaling.min .Values.scaling.max }}
{{- end }}
