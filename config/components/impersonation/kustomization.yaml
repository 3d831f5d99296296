# Lets the operator act as the ServiceAccount "deployer" of any namespace, for watches that have `serviceAccountName: deployer`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- role.yaml
