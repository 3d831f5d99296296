apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: webapp-operator
webhooks:
- name: webapps.myapp.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  # The CRD validates by itself and a render error shows in status, so an outage need not block anyone.
  failurePolicy: Ignore
  # This outlasts the time limit of a render.
  timeoutSeconds: 15
  clientConfig:
    service:
      name: webapp-operator-webhook
      path: /validate
  rules:
  - apiGroups: [myapp.example.com]
    apiVersions: [v1]
    resources: [webapps]
    operations: [CREATE, UPDATE]
---
apiVersion: v1
kind: Service
metadata:
  name: webapp-operator-webhook
spec:
  selector:
    app.kubernetes.io/name: webapp-operator
  ports:
  - name: webhook
    port: 443
    targetPort: 9443
