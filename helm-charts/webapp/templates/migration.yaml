{{- if and .Values.migration (not .Values.stopped) }}
{{- $values := .Values }}
{{- $migration := $values.migration }}
{{- $id := include "webapp.migrationID" . }}
{{- $name := printf "%s-migrate-%s" (trunc 44 .Release.Name) $id }}
{{- $done := include "webapp.migrated" . | contains $id }}
{{- if not $done }}
{{- /*
The Job itself vouches for a success that the Deployment has yet to record, or lost in a rollback.
On a first install it must have an owner: one without is what `helm uninstall` left of an earlier release.
*/}}
{{- $job := lookup "batch/v1" "Job" .Release.Namespace $name }}
{{- $done = and (dig "status" "succeeded" 0 $job) (or .Release.IsUpgrade (dig "metadata" "ownerReferences" list $job)) }}
{{- end }}
{{- if not $done }}

{{- if not (or $values.serviceAccount.name (lookup "v1" "ServiceAccount" .Release.Namespace .Release.Name)) }}
{{- /* Hooks run before the chart's own account exists. Should this copy be left behind, Helm may adopt it. */}}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "hook-succeeded" }}
{{- $owner := dict "meta.helm.sh/release-name" .Release.Name "meta.helm.sh/release-namespace" .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "webapp.metadata" . | nindent 2 }}
  annotations: {{ include "webapp.json" (merge $hook $owner ($values.serviceAccount.annotations | default dict)) }}
automountServiceAccountToken: false
---
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ include "webapp.labels" . }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
    myapp.example.com/run-once: "true"
spec:
  backoffLimit: {{ int $migration.retries }}
  activeDeadlineSeconds: {{ $migration.timeoutSeconds | default 600 | int }}
  ttlSecondsAfterFinished: 604800
  template:
    {{- /* It runs before any copy of the configuration is made, and so uses the originals. */}}
    {{- include "webapp.sidePod" (dict "root" . "values" $values "name" "webapp-migration" "annotations" dict "own" $migration) | nindent 4 }}
      restartPolicy: Never
{{- end }}
{{- end }}
