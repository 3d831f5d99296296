# Point clientConfig at the operator, and give it the CA of the operator's certificate.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: apps.myapp.example.com
webhooks:
  - name: apps.myapp.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig:
      service: {namespace: example-operator, name: webhook, path: /validate}
    rules:
      - apiGroups: [myapp.example.com]
        apiVersions: [v1]
        resources: [apps]
        operations: [CREATE, UPDATE]
