# Refuses at `kubectl apply` what the chart cannot render. The operator keeps the certificate itself.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- ../../webhook
- certificate.yaml
patches:
- target: {kind: Deployment, name: webapp-operator}
  path: keep_certificate.yaml
