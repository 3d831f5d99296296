package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/release"
	"example.com/webapp-operator/test/harness"
)

// helmDeploy installs or upgrades the raw chart with the helm CLI.
func (w world) helmDeploy(name string, spec values, templates ...string) {
	w.T.Helper()
	encoded, err := json.Marshal(withTemplates(spec, templates))
	w.Must(err)
	_, err = w.Try(string(encoded), "helm", "upgrade", "--install", name, rawChart(), "--values", "-")
	w.Must(err)
}

func TestForeignReleaseIsRefusedUntilAdopted(t *testing.T) {
	w := newWorld(t)
	w.helmDeploy("app", values{"value": "first"}, configMapTemplate, deploymentTemplate)
	w.helmDeploy("app", values{"value": "theirs"}, configMapTemplate, deploymentTemplate)
	uid := w.uid(deployment("app"))

	ref := w.create("app", values{"value": "ours"}, configMapTemplate, deploymentTemplate)
	w.AwaitReason(ref, status.NameConflict, "Helm release app", annotation.Adopt)
	w.Delete(ref)
	w.AwaitGone(ref)
	w.expectField(configMap("app"), "data.value", "theirs")

	w.createAs(ref, map[string]string{annotation.Adopt: "true"}, values{"value": "theirs"}, configMapTemplate, deploymentTemplate)
	w.AwaitReason(ref, status.Healthy)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
	w.expectField(deployment("app"), "metadata.uid", uid)
	w.expectField(deployment("app"), "metadata.generation", "1")
	w.expectField(deployment("app"), "metadata.ownerReferences.0.kind", "Widget")
	w.Delete(ref)
	w.AwaitGone(ref, deployment("app"), record("app", 1), record("app", 2))
}

func TestReleaseOfAnotherChartIsNotAdopted(t *testing.T) {
	w := newWorld(t)
	w.Run("helm", "install", "app", w.WriteFiles(map[string]string{"Chart.yaml": "{apiVersion: v2, name: other, version: 1.0.0}"}))
	ref := w.createAs(widget("app"), map[string]string{annotation.Adopt: "true"}, nil, configMapTemplate)
	w.AwaitReason(ref, status.NameConflict, "chart other")
	w.expectField(record("app", 1), "metadata.ownerReferences", "")
}

func TestForeignObjectIsRefusedUntilItGoes(t *testing.T) {
	w := newWorld(t)
	shared := strings.Replace(configMapTemplate, "{{ .Release.Name }}", "shared", 1)
	first := w.deploy("first", values{"value": "first"}, shared)
	second := w.create("second", values{"value": "second"}, shared)
	w.AwaitReason(second, status.NameConflict, "ConfigMap shared", "Widget first")
	w.Delete(second)
	w.AwaitGone(second)
	w.expectField(configMap("shared"), "data.value", "first")

	w.create("second", values{"value": "second"}, shared)
	w.AwaitReason(second, status.NameConflict)
	w.Delete(first)
	w.AwaitField(configMap("shared"), "data.value", "second")
}

func TestObjectThatOnlyPointsAtTheResourceIsRefusedUntilItGoes(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "ours"}, clusterRoleTemplate)
	w.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, data: {value: theirs},
  metadata: {name: app, ownerReferences: [{apiVersion: test.example.com/v1, kind: Widget, name: app, uid: %s}]}}`, w.uid(ref)))
	w.change(ref, nil, clusterRoleTemplate, configMapTemplate)
	w.AwaitReason(ref, status.NameConflict, "ConfigMap app", "not part of Helm release app")
	w.expectField(configMap("app"), "data.value", "theirs")
	w.Delete(configMap("app"))
	w.AwaitField(configMap("app"), "data.value", "ours")
}

func TestConflictIsFoundBeforeAnyHookOrObjectIsMade(t *testing.T) {
	w := newWorld(t)
	w.Apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: app}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}")
	templates := []string{hookTemplate("pre-install,pre-upgrade"), configMapTemplate, claimTemplate}
	ref := w.create("app", values{"value": "new"}, templates...)
	w.AwaitReason(ref, status.NameConflict, "PersistentVolumeClaim app", "no release")
	w.expect("the history", w.History("app"), "")
	w.expectField(configMap("app"), "metadata.name", "")
	w.expectField(job("app-hook"), "metadata.name", "")

	// Force skips an upgrade's dry run, but not this check.
	w.change(ref, values{"value": "old"}, configMapTemplate)
	w.AwaitReason(ref, status.Healthy)
	w.Annotate(ref, annotation.UpgradeForce, "true")
	w.change(ref, values{"value": "new"}, templates...)
	w.AwaitReason(ref, status.NameConflict, "PersistentVolumeClaim app")
	w.expect("the history", w.History("app"), "1:deployed")
	w.expectField(configMap("app"), "data.value", "old")
	w.expectField(job("app-hook"), "metadata.name", "")
}

// The hook holds open the gap between the check and the create, which a watch that is behind also leaves.
func TestNameThatIsTakenAfterTheCheckFailsTheRevisionAndHarmsNothing(t *testing.T) {
	w := newWorld(t)
	ref := w.create("app", values{"value": "ours", "manual": true}, hookTemplate("pre-install"), configMapTemplate)
	w.startHook("app")
	w.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {value: theirs}}")
	w.endHook(0)
	w.AwaitReason(ref, status.NameConflict, "ConfigMap app")
	w.operator.Restart()
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:failed")
	w.Delete(ref)
	w.AwaitGone(ref)
	w.expectField(configMap("app"), "data.value", "theirs")
	w.expectField(configMap("app"), "metadata.ownerReferences", "")
}

func TestHelmCLIIsLeftToFinishAndThenCorrected(t *testing.T) {
	w := newWorld(t)
	templates := []string{hookTemplate("pre-upgrade"), configMapTemplate}
	ref := w.deploy("app", values{"value": "ours"}, templates...)
	done := make(chan error)
	go func() {
		encoded, _ := json.Marshal(withTemplates(values{"value": "theirs", "manual": true}, templates))
		_, err := w.Try(string(encoded), "helm", "upgrade", "app", rawChart(), "--values", "-")
		done <- err
	}()
	w.AwaitReason(ref, status.ReleaseBusy, "revision 2 is pending-upgrade")
	w.operator.Restart()
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:deployed 2:pending-upgrade")
	w.endHook(0)
	w.Must(<-done)
	w.AwaitHistory("app", "1:superseded 2:superseded 3:deployed")
	w.AwaitField(configMap("app"), "data.value", "ours")
}

func TestLockOfACrashedHelmCLIExpires(t *testing.T) {
	w := newWorld(t, "timeout: 2s")
	ref := w.deploy("app", values{"value": "ours"}, configMapTemplate)
	w.operator.Kill()
	w.helmDeploy("app", values{"value": "theirs"}, configMapTemplate)
	w.Patch(record("app", 2), `{"metadata":{"labels":{"status":"pending-upgrade"}}}`)
	w.operator.Start()
	w.AwaitHistory("app", "1:superseded 2:failed 3:deployed")
	w.AwaitReason(ref, status.Healthy)
	w.expectField(configMap("app"), "data.value", "ours")
}

func TestLongNameGetsAShortRelease(t *testing.T) {
	w := newWorld(t)
	name := strings.Repeat("long-name-", 7) + "a"
	ref := w.deploy(name, values{"value": "ours"}, configMapTemplate)
	w.deploy(strings.Repeat("long-name-", 7)+"b", nil, configMapTemplate)
	short := release.Name(name)
	w.expectField(ref, "status.deployedRelease.name", short)
	w.Delete(configMap(short))
	w.AwaitField(configMap(short), "data.value", "ours")
}

func TestResourceThatReturnsAtOnceGetsAFreshRelease(t *testing.T) {
	w := newWorld(t, "finalizer: WhenNeeded")
	ref := w.deploy("app", values{"value": "first"}, configMapTemplate)
	w.Delete(ref)
	w.deploy("app", values{"value": "second"}, configMapTemplate)
	w.AwaitField(configMap("app"), "metadata.ownerReferences.0.uid", w.uid(ref))
	w.expectField(configMap("app"), "data.value", "second")
	w.expect("the history", w.History("app"), "1:deployed")
}

func TestDamagedRecordIsNamedAndDoesNotBlockDeletion(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, configMapTemplate, clusterRoleTemplate)
	w.Patch(record("app", 1), `{"stringData":{"release":"AAAA"}}`)
	w.operator.Restart()
	w.AwaitReason(ref, status.ReleaseFailed, "damaged", record("app", 1).Name)
	w.Delete(ref)
	w.AwaitGone(ref, configMap("app"), clusterRole(w.Namespace+"-app"))
}

func crdOf(kind string) harness.Ref {
	return harness.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: strings.ToLower(kind) + "s.test.example.com"}
}

func TestAdoptionUpgradesOnlyForARealChange(t *testing.T) {
	w := newWorld(t)
	adopt := map[string]string{annotation.Adopt: "true"}
	random := strings.Replace(configMapTemplate, ".Values.value", "randAlphaNum 20", 1)
	w.helmDeploy("random", nil, random)
	w.AwaitReason(w.createAs(widget("random"), adopt, nil, random), status.Healthy)
	w.expect("the history", w.History("random"), "1:deployed")

	w.helmDeploy("app", nil, copiesSource)
	w.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {value: since}}")
	w.createAs(widget("app"), adopt, nil, copiesSource)
	w.AwaitField(configMap("app"), "data.value", "since")
}
