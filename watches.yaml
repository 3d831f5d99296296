# Each entry maps a kind to a chart. docs/reference.md lists the keys.
- group: myapp.example.com
  version: v1
  kind: WebApp
  chart: helm-charts/webapp
  progressDeadline: 10m
  finalizer: WhenNeeded
  statusManifest: false
  protectOwnNamespace: true
