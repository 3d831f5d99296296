apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-deploy
  labels:
    app: {{ .Release.Name | toJson }}
spec:
  replicas: {{ .Values.replicas }}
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
