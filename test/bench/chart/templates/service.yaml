apiVersion: v1
kind: Service
metadata:
  {{- include "bench.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "bench.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 80
      targetPort: http
