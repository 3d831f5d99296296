# Refuses at `kubectl apply` what the chart cannot render. Needs cert-manager.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- ../../webhook
- certificate.yaml
patches:
- path: mount_certificate.yaml
- patch: |-
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata:
      name: webapp-operator
      annotations:
        cert-manager.io/inject-ca-from: NAMESPACE/webapp-operator-webhook
replacements:
- source: {kind: Deployment, name: webapp-operator, fieldPath: metadata.namespace}
  targets:
  - select: {kind: Certificate}
    fieldPaths: [spec.dnsNames.0]
    options: {delimiter: ., index: 1}
  - select: {kind: ValidatingWebhookConfiguration}
    fieldPaths:
    - metadata.annotations.[cert-manager.io/inject-ca-from]
    options: {delimiter: /, index: 0}
