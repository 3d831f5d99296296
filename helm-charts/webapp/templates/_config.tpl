{{/*
Sets .uses to each use that the pods of .values, and those of the further .processes, make of a Secret or ConfigMap.
A use has the object's .ref, such as Secret/db, and the .table of the values whose .field names it.
*/}}
{{- define "webapp.uses" -}}
{{- $sources := concat (.values.files | default list) (.values.volumes | default list) -}}
{{- range concat (list .values) (.values.sidecars | default list) (.values.initContainers | default list) (.processes | default list) -}}
{{- $sources = concat $sources (.envFrom | default list) -}}
{{- range .env }}{{ with .valueFrom }}{{ $sources = append $sources . }}{{ end }}{{ end -}}
{{- end -}}
{{- $uses := list -}}
{{- range $sources -}}
{{- $secret := or .secretKeyRef .secretRef .secret -}}
{{- with or $secret .configMapKeyRef .configMapRef .configMap -}}
{{- $ref := print (empty $secret | ternary "ConfigMap/" "Secret/") (or .name .secretName) -}}
{{- $uses = append $uses (dict "ref" $ref "table" . "field" (hasKey . "secretName" | ternary "secretName" "name")) -}}
{{- end -}}
{{- end -}}
{{- $_ := set . "uses" $uses -}}
{{- end -}}

{{/*
A digest of the Secrets and ConfigMaps that the pods of the Deployment .name use. Their UIDs salt it, so it cannot be used to guess a password.
The operator tells the first UID of one that was made anew, as by a restore, so that the same data rolls no pod.
While a required one is missing no new pod could start, so the live digest stands.
*/}}
{{- define "webapp.configDigest" -}}
{{- $config := dict "values" .root.Values "processes" .processes -}}
{{- include "webapp.uses" $config -}}
{{- $used := dict -}}
{{- $required := dict -}}
{{- range $config.uses -}}
{{- $_ := set $used .ref (dict "root" $.root "ref" .ref) -}}
{{- if not .table.optional }}{{ $_ := set $required .ref true }}{{ end -}}
{{- end -}}
{{- $found := list -}}
{{- range $ref, $object := $used -}}
{{- include "webapp.find" $object -}}
{{- with $object.found -}}
{{- $found = append $found (list (.metadata.firstUID | default .metadata.uid) .data .binaryData) -}}
{{- $_ := unset $required $ref -}}
{{- end -}}
{{- end -}}
{{- $live := dict "root" .root "ref" (print "Deployment/" .name) -}}
{{- if $required }}{{ include "webapp.find" $live }}{{ end -}}
{{- with $live.found -}}
{{- dig "spec" "template" "metadata" "annotations" "myapp.example.com/config-digest" "" . -}}
{{- else -}}
{{- with $found }}{{ toJson . | sha256sum }}{{ end -}}
{{- end -}}
{{- end -}}

{{/*
Sets .values to those that the Deployments and CronJobs are made from. With snapshotConfig they name copies in place of
the Secrets and ConfigMaps, and .copies has each copy's name and source by the original's ref. If an original is gone, its last copy stands.
*/}}
{{- define "webapp.snapshot" -}}
{{- $values := .root.Values -}}
{{- $copies := dict -}}
{{- if $values.snapshotConfig -}}
{{- $values = deepCopy $values -}}
{{- $config := dict "values" $values "processes" (concat ($values.workers | default list) ($values.schedules | default list)) -}}
{{- include "webapp.uses" $config -}}
{{- $earlier := include "webapp.remembered" (list .root "copies") | default "{}" | fromJson -}}
{{- range $use := $config.uses -}}
{{- $source := dict "root" $.root "ref" $use.ref -}}
{{- include "webapp.find" $source -}}
{{- $name := get $earlier $use.ref -}}
{{- $found := $source.found -}}
{{- if $found -}}
{{- $digest := list $use.ref ($found.metadata.firstUID | default $found.metadata.uid) $found.data $found.binaryData | toJson | sha256sum -}}
{{- $name = printf "%s-config-%s" $.root.Release.Name (trunc 10 $digest) -}}
{{- else if and $name (not $use.table.optional) -}}
{{- include "webapp.find" (set $source "ref" (print (dir $use.ref) "/" $name)) -}}
{{- end -}}
{{- with $source.found -}}
{{- $_ := set $copies $use.ref (dict "name" $name "source" .) -}}
{{- $_ := set $use.table $use.field $name -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- $_ := set . "values" $values -}}
{{- $_ := set . "copies" $copies -}}
{{- end -}}

{{/* The annotations of a Deployment's pods, as JSON. It takes what webapp.configDigest does. */}}
{{- define "webapp.configAnnotations" -}}
{{- $annotations := dict -}}
{{- if and .root.Values.restartOnConfigChange (not .root.Values.snapshotConfig) -}}
{{- with include "webapp.configDigest" . }}{{ $_ := set $annotations "myapp.example.com/config-digest" . }}{{ end -}}
{{- end -}}
{{- toJson $annotations -}}
{{- end -}}

{{/* Whether env or envFrom has a PORT of its own. While a source is missing, the live Deployment tells. */}}
{{- define "webapp.hasOwnPort" -}}
{{- range .Values.env }}{{ if eq .name "PORT" }}true{{ end }}{{ end -}}
{{- range $from := .Values.envFrom -}}
{{- if hasPrefix (.prefix | default "") "PORT" -}}
{{- $source := dict "root" $ "ref" (print (empty .secretRef | ternary "ConfigMap/" "Secret/") (or .secretRef .configMapRef).name) -}}
{{- include "webapp.find" $source -}}
{{- if hasKey ($source.found.data | default dict) (trimPrefix (.prefix | default "") "PORT") }}true
{{- else if and (not $source.found) (include "webapp.remembered" (list $ "port-variable") | eq "own") }}true
{{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}
