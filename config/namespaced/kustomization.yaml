# An operator that serves only the namespace it runs in. Install config/crd first, and set your
# namespace in an overlay. Its only cluster-wide rights are the reviews that guard its metrics.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: default
resources:
- ../rbac
- ../manager
patches:
- path: watch_namespace.yaml
- target: {kind: ClusterRole, name: webapp-operator}
  options: {allowKindChange: true}
  patch: |-
    - {op: replace, path: /kind, value: Role}
- target: {kind: ClusterRoleBinding, name: webapp-operator}
  options: {allowKindChange: true}
  patch: |-
    - {op: replace, path: /kind, value: RoleBinding}
    - {op: replace, path: /roleRef/kind, value: Role}
