package integration

import (
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestCapabilityIsAnInputOnlyIfItWasAskedForAndChanged(t *testing.T) {
	w := newSpace(t)
	chart := w.rawChartWith(map[string]string{"templates/password.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  password: {{ randAlpha 20 }}
  monitored: "{{ and .Values.monitor (.Capabilities.APIVersions.Has "mentioned.example.org/v1") }}"
  other: "{{ .Capabilities.APIVersions.Has (.Values.api | default "never.example.org/v1") }}"`})
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart), Args: []string{"--reconcile-period=0"}})
	asker := w.deploy("asks", values{"monitor": true})
	passwords := map[string]string{}
	deploy := func(name string, spec values, templates ...string) {
		w.deploy(name, spec, templates...)
		passwords[name] = w.Field(configMap(name), "data.password")
	}
	deploy("does-not-ask", values{"monitor": false})
	deploy("asks-for-another-kind", values{"api": "mentioned.example.org/v1/Absent"})
	deploy("brings-the-crd", nil, definitionIn("mentioned.example.org", "Thing"))

	// The upgrade of the release that did ask shows that the operator knows of the new API.
	w.AwaitField(configMap(asker.Name), "data.monitored", "true")
	w.AwaitHistory(asker.Name, "1:superseded 2:deployed")
	w.operator.Pass(asker)
	w.operator.Restart()
	for name, password := range passwords {
		w.operator.Pass(widget(name))
		w.expect("the history of "+name, w.History(name), "1:deployed")
		w.expectField(configMap(name), "data.password", password)
	}
}

func TestLookupOfAKindThatItsGroupLacksIsAnInput(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart()), Args: []string{"--reconcile-period=0"}})
	// The group is served, since Widget is in it.
	const lookup = `lookup "test.example.com/v1" "Straggler" .Release.Namespace`
	readers := map[string]string{
		"by-name": lookup + ` "late" | dig "metadata" "name" "none"`,
		"by-list": lookup + ` "" | dig "items" list | first | default dict | dig "metadata" "name" "none"`,
	}
	for name, expression := range readers {
		w.deploy(name, nil, strings.Replace(configMapTemplate, ".Values.value", expression, 1))
		w.expectField(configMap(name), "data.value", "none")
	}
	w.put(definition("Straggler", "Namespaced", openSchema))
	w.put("{apiVersion: test.example.com/v1, kind: Straggler, metadata: {name: late}}")
	for name := range readers {
		w.AwaitField(configMap(name), "data.value", "late")
		w.AwaitReason(widget(name), status.Healthy)
		w.AwaitHistory(name, "1:superseded 2:deployed")
	}
	w.Delete(custom("Straggler", "late"))
	for name := range readers {
		w.AwaitField(configMap(name), "data.value", "none")
	}
}
