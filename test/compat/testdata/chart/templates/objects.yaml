apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers: [{name: app, image: "app:{{ .Values.image.tag }}", resources: {limits: {cpu: 1000m}}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {value: {{ .Values.value }}}
---
apiVersion: v1
kind: Secret
metadata: {name: app}
stringData: {password: unchanging}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: away, namespace: {{ .Values.elsewhere }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
