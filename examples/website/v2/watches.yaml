- group: example.com
  version: v2
  kind: Website
  chart: chart
  olderVersions:
    - version: v1
      fields:
        - {from: replicas, to: scaling.min}
        - {to: scaling.max}
