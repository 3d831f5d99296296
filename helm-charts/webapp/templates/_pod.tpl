{{/*
What the Deployment's pods and the migration's share. It takes the root context, the
pod's name label, further annotations, and the fields of the container `app`.
Inline files ride in annotations, so that each ReplicaSet keeps its own.
*/}}
{{- define "webapp.pod" -}}
{{- $release := .root.Release -}}
{{- $values := .root.Values -}}
{{- $annotations := merge (dict) .annotations ($values.podAnnotations | default dict) -}}
{{- $mounts := list -}}
{{- $volumes := list -}}
{{- $files := list -}}
{{- range $values.volumes -}}
{{- $mounts = append $mounts (pick . "name" "mountPath" "readOnly") -}}
{{- $volumes = append $volumes (omit . "mountPath" "readOnly") -}}
{{- end -}}
{{- range $i, $file := $values.files -}}
{{- $id := print "file-" $i -}}
{{- $mounts = append $mounts (dict "name" "webapp-files" "mountPath" .path "subPath" $id "readOnly" true) -}}
{{- with or .configMapKeyRef .secretKeyRef -}}
{{- $source := dict "name" .name "items" (list (dict "key" .key "path" $id)) -}}
{{- $files = append $files (dict (hasKey $file "secretKeyRef" | ternary "secret" "configMap") $source) -}}
{{- else -}}
{{- $_ := set $annotations (print "myapp.example.com/" $id) .content -}}
{{- $field := dict "apiVersion" "v1" "fieldPath" (printf "metadata.annotations['myapp.example.com/%s']" $id) -}}
{{- $files = append $files (dict "downwardAPI" (dict "items" (list (dict "fieldRef" $field "path" $id)))) -}}
{{- end -}}
{{- end -}}
{{- with $files }}{{ $volumes = append $volumes (dict "name" "webapp-files" "projected" (dict "sources" .)) }}{{ end -}}

{{- $restricted := eq ($values.security.profile | default "") "Restricted" -}}
{{- if not $values.security.profile -}}
{{- $restricted = lookup "v1" "Namespace" "" $release.Namespace | dig "metadata" "labels" "pod-security.kubernetes.io/enforce" "" | eq "restricted" -}}
{{- end -}}
{{- $podSecurity := set (pick $values.security "runAsUser" "runAsGroup" "fsGroup") "seccompProfile" (dict "type" "RuntimeDefault") -}}
{{- if $restricted }}{{ $_ := set $podSecurity "runAsNonRoot" true }}{{ end -}}
{{- $security := set (pick $values.security "readOnlyRootFilesystem") "allowPrivilegeEscalation" false -}}
{{- $_ := set $security "capabilities" (dict "drop" (list (ternary "ALL" "NET_RAW" $restricted))) -}}

{{- $labels := dict "app.kubernetes.io/name" .name "app.kubernetes.io/instance" $release.Name -}}
metadata:
  labels: {{ merge $labels ($values.podLabels | default dict) | toJson }}
  {{- with $annotations }}
  annotations: {{ include "webapp.json" . }}
  {{- end }}
spec:
  serviceAccountName: {{ $values.serviceAccount.name | default $release.Name | toJson }}
  automountServiceAccountToken: {{ $values.serviceAccount.mountToken | default false }}
  securityContext: {{ toJson $podSecurity }}
  {{- with pick $values "imagePullSecrets" }}{{ include "webapp.fields" . | replace "\n" "\n  " }}{{ end }}
  {{- with pick $values.scheduling "nodeSelector" "tolerations" "priorityClassName" }}{{ include "webapp.fields" . | replace "\n" "\n  " }}{{ end }}
  {{- with $volumes }}
  volumes: {{ include "webapp.json" . }}
  {{- end }}
  {{- if or $values.sidecars $values.initContainers }}
  initContainers:
    {{- range $values.sidecars }}
    - {{ include "webapp.json" (merge (dict "restartPolicy" "Always" "securityContext" $security) .) }}
    {{- end }}
    {{- range $values.initContainers }}
    - {{ include "webapp.json" (merge (dict "securityContext" $security) .) }}
    {{- end }}
  {{- end }}
  containers:
    - name: app
      securityContext: {{ toJson $security }}
      {{- with $mounts }}
      volumeMounts: {{ include "webapp.json" . }}
      {{- end }}
      {{- include "webapp.fields" .app | replace "\n" "\n      " }}
{{- end -}}
