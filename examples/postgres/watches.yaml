- group: postgres-operator.example.com
  version: v1
  kind: PostgresCluster
  chart: chart
  # Data that a newer version has opened cannot go back with the manifest.
  autoRollback: false
  health:
    - group: postgresql.cnpg.io
      kind: Cluster
      # The data's image becomes the spec's only when pg_upgrade has finished.
      ready: >-
        self.status.phase == 'Cluster in healthy state' &&
        self.status.readyInstances == self.spec.instances &&
        self.status.pgDataImageInfo.image == self.spec.imageName
      failed: >-
        self.status.phase in ['Cluster is unrecoverable and needs manual intervention', 'Invalid cluster definition']
  outputs:
    primary:
      expression: children.filter(c, c.kind == 'Cluster')[0].status.currentPrimary
      type: string
      column: Primary
      description: The pod that takes writes.
    host:
      expression: children.filter(c, c.kind == 'Cluster')[0].status.writeService + '.' + resource.metadata.namespace + '.svc'
      type: string
      description: The name that always leads to the primary.
    secretName:
      expression: children.filter(c, c.kind == 'Cluster' && has(c.status.writeService))[0].metadata.name + '-app'
      type: string
      description: The Secret with the keys uri, host, port, dbname, user and password.
    version:
      expression: children.filter(c, c.kind == 'Cluster')[0].status.pgDataImageInfo.majorVersion
      type: integer
      column: Version
      description: The major version of the data.
    instances:
      expression: children.filter(c, c.kind == 'Cluster')[0].status.?readyInstances.orValue(0)
      type: integer
      column: Ready-Replicas
      description: How many instances are ready.
