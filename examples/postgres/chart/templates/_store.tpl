{{- /* Each major version has a folder of its own, since pg_upgrade starts a history that the earlier log does not continue. */}}
{{- define "postgres.store" -}}
destinationPath: {{ printf "%s/%s" (trimSuffix "/" .store.path) .namespace | toJson }}
serverName: {{ printf "%s-pg%s" .cluster .version | toJson }}
{{- with .store.endpoint }}
endpointURL: {{ toJson . }}
{{- end }}
s3Credentials:
  accessKeyId: {name: {{ toJson .store.secret }}, key: AWS_ACCESS_KEY_ID}
  secretAccessKey: {name: {{ toJson .store.secret }}, key: AWS_SECRET_ACCESS_KEY}
wal: {compression: gzip}
data: {compression: gzip}
{{- end }}
