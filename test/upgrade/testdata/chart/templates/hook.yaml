{{- if .Values.migration }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "widget.metadata" . | nindent 2 }}
  annotations: {helm.sh/hook: {{ quote .Values.hookEvents }}}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {{ include "widget.podLabels" (dict "root" . "part" "hook") }}
    spec:
      restartPolicy: Never
      containers: [{name: hook, image: {{ quote .Values.image }}}]
{{- end }}
