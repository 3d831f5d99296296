- group: test.example.com
  version: v1
  kind: Legacy
  chart: chart
  watchDependentResources: true
  reconcilePeriod: 1h
  dryRunOption: server
  selector:
    matchExpressions: [{key: retired, operator: DoesNotExist}]
  overrideValues:
    image.tag: '{{ "$TAG" | trim }}'
