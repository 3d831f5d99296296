package integration

import (
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestCRDThatMovesToTheCRDsFolderKeepsItsObjects(t *testing.T) {
	w := newSpace(t)
	chart := func(folder string) string {
		return watch("Widget", w.rawChartWith(map[string]string{folder + "/crd.yaml": definition("Migrant", "Namespaced", openSchema)}))
	}
	w.operator = w.StartOperator(harness.Config{Watches: chart("templates")})
	ref := w.deploy("app", nil, configMapTemplate)
	usersObject := w.put("{apiVersion: test.example.com/v1, kind: Migrant, metadata: {name: theirs}}")
	crdUID, objectUID := w.uid(crdOf("Migrant")), w.uid(usersObject)

	w.operator.Config.Watches = chart("crds")
	w.operator.Restart()
	w.AwaitHistory("app", "1:superseded 2:deployed")
	w.AwaitReason(ref, status.Healthy)
	w.expectOutlives(crdOf("Migrant"), crdUID)

	// Like any other file of crds/, it now outlives the release too.
	w.Delete(ref)
	w.AwaitGone(ref, configMap("app"))
	w.expectOutlives(crdOf("Migrant"), crdUID)
	w.expectOutlives(usersObject, objectUID)
}

func TestCRDsFolderOverwritesNothingOfOthers(t *testing.T) {
	w := newSpace(t)
	withFields := func(fields string) string {
		return definition("Borrowed", "Namespaced", "{type: object, properties: {spec: {type: object, properties: {"+fields+"}}}}")
	}
	// Each scenario switches on the subchart that has its file.
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", w.rawChartWith(map[string]string{
		"Chart.yaml": `{apiVersion: v2, name: raw, version: 1.0.0, dependencies: [
  {name: older, version: 1.0.0, condition: withCRD}, {name: policy, version: 1.0.0, condition: withPolicy}]}`,
		"values.yaml":                "{withCRD: false, withPolicy: false}",
		"charts/older/Chart.yaml":    "{apiVersion: v2, name: older, version: 1.0.0}",
		"charts/older/crds/crd.yaml": withFields("old: {type: string}"),
		"charts/policy/Chart.yaml":   "{apiVersion: v2, name: policy, version: 1.0.0}",
		"charts/policy/crds/policy.yaml": `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ` + w.Namespace + `}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [test.example.com], apiVersions: [v1], operations: [CREATE], resources: [borroweds]}]}
  validations: [{expression: "true", message: the chart's}]`,
	}))})

	w.scenario("a CRD of another release is left alone", func(w world) {
		crd := w.put(strings.Replace(withFields("old: {type: string}, new: {type: string}"), "metadata: {", `metadata: {labels: {app.kubernetes.io/managed-by: Helm},
  annotations: {meta.helm.sh/release-name: owner, meta.helm.sh/release-namespace: `+w.Namespace+`}, `, 1))
		ref := w.deploy("borrower", values{"withCRD": true}, configMapTemplate)
		w.expectField(crd, "metadata.generation", "1")
		w.awaitEventAbout(ref, "CRDLeftAlone", crd.Name)
	})

	w.scenario("another kind is created if it is missing and never changed", func(w world) {
		policy := harness.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingAdmissionPolicy", Name: w.Namespace}
		w.deploy("first", values{"withPolicy": true}, configMapTemplate)
		w.expectField(policy, "spec.validations.0.message", "the chart's")
		w.Patch(policy, `{"spec":{"validations":[{"expression":"true","message":"edited"}]}}`)
		w.deploy("second", values{"withPolicy": true}, configMapTemplate)
		w.expectField(policy, "spec.validations.0.message", "edited")
	})
}
