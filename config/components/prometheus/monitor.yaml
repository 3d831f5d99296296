apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: webapp-operator
  namespace: webapp-operator-system
  labels:
    app.kubernetes.io/name: webapp-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: webapp-operator
  endpoints:
  - port: metrics
    scheme: https
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      # The operator signs its own certificate, unless --metrics-cert-dir gives it one.
      insecureSkipVerify: true
