# The webhook, without a certificate: OLM brings one, and so does components/cert-manager-webhook.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: webapp-operator-system
labels:
- pairs:
    app.kubernetes.io/name: webapp-operator
resources:
- webhook.yaml
