# The CRD, and one operator for all namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: webapp-operator-system
resources:
- namespace.yaml
- user_roles.yaml
- ../crd
- ../rbac
- ../manager
