apiVersion: v1
kind: Namespace
metadata:
  name: webapp-operator-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
