{{- with .Values.backup }}
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata:
  # A new version is a new schedule, and so gets its first backup at once.
  name: {{ printf "%s-pg%s" $.Release.Name $.Values.version | toJson }}
spec:
  cluster:
    name: {{ $.Release.Name | toJson }}
  # CloudNativePG's schedules begin with the second.
  schedule: {{ print "0 " .schedule | toJson }}
  immediate: true
  backupOwnerReference: cluster
{{- end }}
