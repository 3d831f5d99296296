package integration

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/redact"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestCopiedSecretDataStaysMasked(t *testing.T) {
	const lookedUp, override, rotated = "looked-up-Secret", "an-override-Secret", "rotated-Secret"
	w := newWorld(t, "overrideValues: {db.password: "+override+"}")
	w.put("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {key: " + lookedUp + "}}")
	ref := w.deploy("app", values{"value": "plain"}, `{{ $key := lookup "v1" "Secret" .Release.Namespace "db" | dig "data" "key" "" }}
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {url: "db://{{ b64dec $key }}@host", encoded: {{ $key }}, password: {{ .Values.db.password }}, value: {{ .Values.value }}}`)
	expectMasked := func(when string) {
		found, _ := w.Status(ref)
		w.expectContains("the manifest "+when, found.DeployedRelease.Manifest, `{url: "db://[redacted]@host", encoded: [redacted], password: [redacted], value: plain}`)
		told := fmt.Sprint(w.Get(ref).Object["status"], w.Events(""), w.operator.Log())
		for _, secret := range []string{lookedUp, override, rotated} {
			if strings.Contains(told, secret) || strings.Contains(told, base64.StdEncoding.EncodeToString([]byte(secret))) {
				t.Errorf("%s, %s has leaked: %s", when, secret, told)
			}
		}
	}
	expectMasked("after the install")

	w.Annotate(ref, annotation.Paused, "true")
	w.operator.Pass(ref)
	w.Run("helm", "upgrade", "app", rawChart(), "--reuse-values")
	w.AwaitField(ref, "status.deployedRelease.revision", "2")
	w.expectField(ref, "status.deployedRelease.manifest", "")
	w.Annotate(ref, annotation.Paused, "")
	w.Eventually(func() error {
		return harness.Expect("whether the manifest is back", w.Field(ref, "status.deployedRelease.manifest") != "", true)
	})
	expectMasked("after an upgrade by hand")

	// The revision that serves then holds data that no Secret has any more.
	w.refuse("configmaps", "request.operation == 'DELETE' || object.data.value == 'drifted'", "'refused: ' + object.data.url + ' ' + object.data.password")
	w.Patch(core("Secret", "db"), `{"stringData":{"key":"`+rotated+`"}}`)
	w.AwaitReason(ref, status.ReleaseFailed, "refused: db://"+redact.Mask)
	w.operator.Restart()
	w.Patch(configMap("app"), `{"data":{"value":"drifted"}}`)
	w.Eventually(func() error {
		found, _ := w.Status(ref)
		return harness.Expect("whether the repair was refused", strings.Contains(messageOf(found, status.ConditionIrreconcilable), "refused: db://"), true)
	})
	expectMasked("after a refused repair")
}

func TestWhatTheClusterQuotesIsMasked(t *testing.T) {
	const password = "a-new-password"
	w := newWorld(t)
	// The API server warns of a variable that is repeated, and quotes its name.
	template := strings.Replace(deploymentTemplate, "value: test}", "value: {{ .Values.password }}}, {name: {{ .Values.password }}}, {name: {{ .Values.password }}}", 1)
	ref := w.deploy("app", values{"password": "the-old-password"}, template)
	w.refuse("pods", "request.operation != 'CREATE'", "'refused: ' + object.spec.containers[0].env[0].value")
	w.change(ref, values{"password": password})
	w.AwaitReason(ref, status.PodsRejected, "refused: "+redact.Mask)
	w.Annotate(ref, annotation.ProgressDeadline, "1ms")
	w.AwaitReason(ref, status.RolledBack, "refused: "+redact.Mask)
	w.operator.AwaitLog("hides previous definition")
	if told := fmt.Sprint(w.Get(ref).Object["status"], w.Get(record("app", 3)).GetAnnotations(), w.Events(""), w.operator.Log()); strings.Contains(told, password) {
		t.Errorf("the password has leaked: %s", told)
	}
}
