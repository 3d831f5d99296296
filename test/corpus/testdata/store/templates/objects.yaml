{{- $stored := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  annotations: {helm.sh/resource-policy: keep}
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $stored | quote }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {app: store}
spec:
  replicas: 3
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: store}}}
      initContainers: [{name: format, image: "store:1"}]
      containers: [{name: store, image: "store:1", volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    # The version in this immutable label rules out an upgrade to another one, with Helm too.
    - metadata:
        name: data
        labels: {chart: {{ .Chart.Version | replace "+" "_" | quote }}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
