apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {chart: {{ .Chart.Version | replace "+" "_" | quote }}}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      securityContext: {{ toJson .Values.securityContext }}
      containers:
        - name: web
          image: web:1
          env:
            - {name: NONCE, value: {{ randAlphaNum 16 | quote }}}
