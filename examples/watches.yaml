- group: example.com
  version: v1
  kind: Website
  chart: website/chart
- group: myapp.example.com
  version: v1
  kind: App
  chart: app/chart
  defaults:
    host: resource.metadata.name + '.example.com'
