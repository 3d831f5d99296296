# The values are the spec of a WebApp; docs/api.md describes every field.
# Only image is required, and a block's presence turns its feature on.
#
# image: nginx:1.27

replicas: 1
port: 80
restartOnConfigChange: true

rollout:
  strategy: RollingUpdate
  maxSurge: 25%
  maxUnavailable: 0
  drainSeconds: 5
  shutdownSeconds: 30
  minReadySeconds: 0
  watchSeconds: 300

probes: {}
scheduling: {}
security: {}
serviceAccount: {}
