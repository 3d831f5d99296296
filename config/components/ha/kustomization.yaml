# A standby on another node, which takes over when the leader goes.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- disruption_budget.yaml
patches:
- path: two_replicas.yaml
