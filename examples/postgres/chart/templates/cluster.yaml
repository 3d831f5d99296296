{{- /* The data decides, and not the last spec: after an upgrade that failed, the version before it is still right. */}}
{{- $live := lookup "postgresql.cnpg.io/v1" "Cluster" .Release.Namespace .Release.Name }}
{{- $ofData := dig "status" "pgDataImageInfo" "majorVersion" 0 $live | int }}
{{- if lt (atoi .Values.version) $ofData }}
  {{- fail (printf "version is %s, but the data is of PostgreSQL %d, which an earlier version cannot read" .Values.version $ofData) }}
{{- end }}
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: {{ .Release.Name | toJson }}
spec:
  instances: {{ .Values.replicas }}
  imageName: {{ printf "%s:%s%s" .Values.image.repository .Values.version .Values.image.tagSuffix | toJson }}
  # An instance that is stopping takes no new client, and by default waits three minutes for the old ones.
  # A pool never leaves, and nor does a commit that waits for a standby which has stopped first.
  smartShutdownTimeout: 15
  storage:
    size: {{ .Values.storage.size | toJson }}
    {{- with .Values.storage.className }}
    storageClass: {{ toJson . }}
    {{- end }}
  {{- with .Values.resources }}
  resources: {{ toJson . }}
  {{- end }}
  {{- if gt (int .Values.replicas) 1 }}
  postgresql:
    # A commit waits for one standby, and none is promoted unless it is sure to have every commit.
    synchronous: {method: any, number: 1, dataDurability: required, failoverQuorum: true}
  {{- end }}
  {{- with .Values.backup }}
  backup:
    # A base backup of a standby that has just followed a failover cannot be restored.
    target: primary
    {{- with .retention }}
    retentionPolicy: {{ toJson . }}
    {{- end }}
    barmanObjectStore:
      {{- include "postgres.store" (dict "store" . "namespace" $.Release.Namespace "cluster" $.Release.Name "version" $.Values.version) | nindent 6 }}
  {{- end }}
  {{- with .Values.restore }}
  bootstrap:
    recovery: {source: origin, database: app, owner: app}
  externalClusters:
    - name: origin
      barmanObjectStore:
        {{- include "postgres.store" (dict "store" . "namespace" (.namespace | default $.Release.Namespace) "cluster" .cluster "version" $.Values.version) | nindent 8 }}
  {{- end }}
