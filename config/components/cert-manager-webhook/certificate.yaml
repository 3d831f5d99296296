apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: webapp-operator
  namespace: webapp-operator-system
  labels:
    app.kubernetes.io/name: webapp-operator
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: webapp-operator-webhook
  namespace: webapp-operator-system
  labels:
    app.kubernetes.io/name: webapp-operator
spec:
  secretName: webapp-operator-webhook
  dnsNames: [webapp-operator-webhook.NAMESPACE.svc]
  issuerRef: {kind: Issuer, name: webapp-operator}
