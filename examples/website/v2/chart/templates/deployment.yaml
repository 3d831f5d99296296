apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-deploy
  labels:
    app: {{ .Release.Name | toJson }}
spec:
  replicas: {{ .Values.scaling.min }}
  selector:
    matchLabels:
      app: {{ .Release.Name | toJson }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name | toJson }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image | toJson }}
          ports:
            - containerPort: 80
          {{- if .Values.scaling.max }}
          resources:
            requests: {cpu: 100m}
          {{- end }}
