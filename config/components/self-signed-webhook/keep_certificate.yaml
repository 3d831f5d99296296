- {op: add, path: /spec/template/spec/containers/0/args/-, value: --webhook-service=webapp-operator-webhook}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --webhook-inject-ca=validating/webapp-operator}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts
  value: [{name: webhook-certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}]
- op: add
  path: /spec/template/spec/volumes
  value: [{name: webhook-certificate, secret: {secretName: webapp-operator-webhook}}]
