package integration

import (
	"fmt"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// chartWithCRD returns a chart whose CRD has these fields, and whose one object sets them all.
func (w world) chartWithCRD(kind string, fields ...string) string {
	var properties, spec []string
	for _, field := range fields {
		properties, spec = append(properties, field+": {type: string}"), append(spec, field+": set")
	}
	return w.WriteFiles(map[string]string{
		"Chart.yaml":    "{apiVersion: v2, name: app, version: 1.0.0}",
		"crds/crd.yaml": definition(kind, "Namespaced", "{type: object, properties: {spec: {type: object, properties: {"+strings.Join(properties, ", ")+"}}}}"),
		"templates/object.yaml": fmt.Sprintf("{apiVersion: test.example.com/v1, kind: %s, metadata: {name: {{ .Release.Name }}}, spec: {%s}}",
			kind, strings.Join(spec, ", ")),
	})
}

func TestChartsCRDIsReplacedOnceBeforeItsNewFieldIsUsed(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", w.chartWithCRD("Gadget", "old"))})
	const resources = 12
	each := func(do func(name string)) {
		for i := range resources {
			do(fmt.Sprint("app", i))
		}
	}
	crdWrites := func() int {
		return count(w.operator.TakeWrites(), func(r harness.Request) bool { return strings.Contains(r.Path, "customresourcedefinitions") })
	}
	each(func(name string) { w.create(name, nil) })
	each(func(name string) { w.AwaitReason(widget(name), status.Healthy) })
	w.expect("the writes of the CRD", crdWrites(), 1)

	w.operator.Config.Watches = watch("Widget", w.chartWithCRD("Gadget", "old", "new"))
	w.operator.Restart()
	each(func(name string) { w.AwaitField(custom("Gadget", name), "spec.new", "set") })
	w.expect("the writes of the CRD", crdWrites(), 1)

	// The older chart's CRD would prune what is now stored.
	w.operator.Config.Watches = watch("Widget", w.chartWithCRD("Gadget", "old"))
	w.operator.Restart()
	w.AwaitReason(widget("app0"), status.CRDRefused, "gadgets.test.example.com", "new")
	w.expectField(custom("Gadget", "app0"), "spec.new", "set")

	each(func(name string) { w.Delete(widget(name)) })
	each(func(name string) { w.AwaitGone(widget(name)) })
	w.expectField(crdOf("Gadget"), "metadata.deletionTimestamp", "")
	w.expectField(crdOf("Gadget"), "spec.names.kind", "Gadget")
}

func TestCRDPoliciesSkipAndCreate(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", w.chartWithCRD("Gizmo", "old"), "crds: Skip")})
	ref := w.create("app", nil)
	w.AwaitReason(ref, status.APIMissing, "Gizmo")

	w.operator.Config.Watches = watch("Widget", w.chartWithCRD("Gizmo", "old"), "crds: Create")
	w.operator.Restart()
	w.AwaitReason(ref, status.Healthy)

	w.operator.Config.Watches = watch("Widget", w.chartWithCRD("Gizmo", "old", "new"), "crds: Create")
	w.operator.Restart()
	w.AwaitHistory("app", "1:superseded 2:deployed")
	w.expectField(crdOf("Gizmo"), "metadata.generation", "1")
}
