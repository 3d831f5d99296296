# Point clientConfig at the operator, and give it the CA of the operator's certificate.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: apps.myapp.example.com
webhooks:
  - name: apps.myapp.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    # Nothing would make up for a default that was missed.
    failurePolicy: Fail
    # So that an outage blocks no deletion, only a new spec is sent.
    matchConditions:
      - name: spec-changes
        expression: oldObject == null || object.?spec != oldObject.?spec
    clientConfig:
      service: {namespace: example-operator, name: webhook, path: /mutate}
    rules:
      - apiGroups: [myapp.example.com]
        apiVersions: [v1]
        resources: [apps]
        operations: [CREATE, UPDATE]
