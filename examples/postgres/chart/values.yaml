replicas: 3
storage:
  size: 10Gi
image:
  repository: ghcr.io/cloudnative-pg/postgresql
  tagSuffix: -system-trixie
