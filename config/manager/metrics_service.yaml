apiVersion: v1
kind: Service
metadata:
  name: webapp-operator-metrics
spec:
  selector:
    app.kubernetes.io/name: webapp-operator
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
