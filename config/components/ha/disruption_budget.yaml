apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: webapp-operator
  namespace: webapp-operator-system
  labels:
    app.kubernetes.io/name: webapp-operator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: webapp-operator
