# The input of `make bundle`. It starts from the namespaced roles, which OLM grants in just the
# namespaces that the operator is installed for.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/webapp-operator.clusterserviceversion.yaml
- ../crd
- ../namespaced
- ../webhook
- ../samples
- ../scorecard
