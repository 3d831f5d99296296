apiVersion: v1
kind: ServiceAccount
metadata:
  name: webapp-operator
