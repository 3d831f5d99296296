package integration

import (
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// startWithoutUpdate starts an operator that, like WebApp's, may patch the chart's objects but not update them.
func (w *world) startWithoutUpdate() {
	w.T.Helper()
	user := w.userWith(`[{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch, create, patch, delete]},
  {apiGroups: ["*"], resources: [secrets, widgets/status, widgets/finalizers], verbs: [update]}]`, w.Space)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart()), User: user})
}

func TestUpgradeReplacesAnObjectOnlyByForce(t *testing.T) {
	w := newSpace(t)
	w.startWithoutUpdate()
	ref := w.deploy("app", values{"value": "first"}, configMapTemplate)
	uid := w.uid(configMap("app"))
	w.Patch(configMap("app"), `{"data":{"added":"by hand"}}`)

	w.change(ref, values{"value": "patched"})
	w.AwaitReason(ref, status.Healthy)
	w.expectField(configMap("app"), "data", "map[added:by hand value:patched]")

	w.Annotate(ref, annotation.UpgradeForce, "true")
	w.change(ref, values{"value": "replaced"})
	w.AwaitReason(ref, status.Healthy)
	w.expectField(configMap("app"), "data", "map[value:replaced]")
	w.expectField(configMap("app"), "metadata.uid", uid)
	w.expectField(configMap("app"), "metadata.ownerReferences.0.kind", "Widget")
}

func TestRollbackReplacesAnObjectByForce(t *testing.T) {
	w := newSpace(t)
	w.startWithoutUpdate()
	ref := w.deploy("app", values{"value": "old"}, configMapTemplate, hookTemplate("post-upgrade"))
	w.Patch(configMap("app"), `{"data":{"added":"by hand"}}`)

	w.Annotate(ref, annotation.RollbackForce, "true")
	w.change(ref, values{"value": "new", "manual": true})
	w.AwaitField(configMap("app"), "data", "map[added:by hand value:new]")
	w.endHook(1)
	w.AwaitReason(ref, status.HookFailed)
	w.AwaitField(configMap("app"), "data", "map[value:old]")
}
