# The operator serves the webhook when it finds a certificate in this folder.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: webapp-operator
spec:
  template:
    spec:
      containers:
      - name: manager
        volumeMounts:
        - name: webhook-certificate
          mountPath: /tmp/k8s-webhook-server/serving-certs
          readOnly: true
      volumes:
      - name: webhook-certificate
        secret: {secretName: webapp-operator-webhook}
