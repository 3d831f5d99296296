# Needs the Prometheus Operator. Bind webapp-operator-metrics-reader to the account that Prometheus runs as.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- monitor.yaml
