# Alert rules over what the prometheus component scrapes.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- rules.yaml
