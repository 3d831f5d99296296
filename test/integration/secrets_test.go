package integration

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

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
