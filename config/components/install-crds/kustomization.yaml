# Lets the operator create the WebApp CRD and keep it in step with its own version. Not for use with OLM.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- role.yaml
patches:
- target: {kind: Deployment, name: webapp-operator}
  patch: |-
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --install-crds}
