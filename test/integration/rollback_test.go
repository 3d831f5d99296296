package integration

import (
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// filled is data that someone else puts into a Secret.
const filled = "ZmlsbGVk"

// keptPassword is a Secret whose password is made once, and then kept by lookup.
const keptPassword = `
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
data: {password: {{ lookup "v1" "Secret" .Release.Namespace .Release.Name | dig "data" "password" (randAlpha 20 | b64enc) }}}`

// missDeadline ships an image that never starts, and lets its deadline pass.
func (w world) missDeadline(ref harness.Ref, spec values, templates ...string) {
	w.T.Helper()
	w.Annotate(ref, annotation.ProgressDeadline, "1ms")
	spec["image"] = "manual"
	w.change(ref, spec, templates...)
}

func TestRollbackUndoesWhatItCanAndOnlyOnce(t *testing.T) {
	w := newWorld(t)
	const image = "spec.template.spec.containers.0.image"

	w.scenario("a password was rotated", func(w world) {
		ref, secret := w.deploy("rotated", nil, keptPassword, deploymentTemplate), core("Secret", "rotated")
		w.Patch(secret, `{"data":{"password":"`+filled+`"}}`)
		w.missDeadline(ref, values{})
		w.AwaitReason(ref, status.RolledBack)
		w.AwaitField(deployment("rotated"), image, "app:1")
		w.operator.Pass(ref)
		w.expectField(secret, "data.password", filled)
	})

	w.scenario("a claim has grown", func(w world) {
		claim := claimOfClass(w.classWithVolume("grown"))
		ref := w.deploy("grown", nil, claim, deploymentTemplate)
		w.missDeadline(ref, values{}, strings.Replace(claim, "1Gi", "2Gi", 1), deploymentTemplate)
		w.AwaitHistory("grown", "1:superseded 2:superseded 3:deployed")
		w.expectField(deployment("grown"), image, "app:1")
		w.Eventually(func() error {
			found, _ := w.Status(ref)
			return harness.Expect("whether the claim is Drifted", strings.Contains(messageOf(found, status.ConditionDrifted), "PersistentVolumeClaim grown"), true)
		})
	})

	w.scenario("its hook fails", func(w world) {
		ref := w.deploy("hooked", values{"manual": true}, hookTemplate("pre-rollback"), deploymentTemplate)
		w.missDeadline(ref, values{})
		w.exitHook("hooked", 1)
		w.AwaitReason(ref, status.RolledBack, "The rollback failed")
		w.operator.Pass(ref)
		w.operator.Restart()
		w.operator.Pass(ref)
		w.expect("the history", w.History("hooked"), "1:superseded 2:deployed 3:failed")
	})
}
