package integration

import (
	"fmt"
	"testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// invalidService fails a release once its ConfigMaps, which Helm orders first, have been made.
const invalidService = `
{apiVersion: v1, kind: Service, metadata: {name: "{{ .Release.Name }}-{{ .Values.value }}"}, spec: {ports: [{port: 70000}]}}`

func keptList(name string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: List
metadata: {annotations: {helm.sh/resource-policy: keep}}
items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}]`, name)
}

func TestOnlyWhatIsNoLongerWantedIsDeleted(t *testing.T) {
	w := newWorld(t, "maxHistory: 1")

	w.scenario("an object that becomes a hook stays", func(w world) {
		ref := w.deploy("moved", values{"value": "old"}, namedConfigMap("moved-idle", ""), namedConfigMap("moved-run", ""), namedConfigMap("moved-out", ""))
		idle := w.uid(configMap("moved-idle"))
		w.upgrade(ref, values{"value": "new"}, namedConfigMap("moved-idle", "helm.sh/hook: pre-install"), namedConfigMap("moved-run", "helm.sh/hook: pre-upgrade"))
		w.AwaitGone(configMap("moved-out"))
		w.expectField(configMap("moved-idle"), "metadata.uid", idle)
		w.expectField(configMap("moved-run"), "data.value", "new")
	})

	w.scenario("hooks that hold data stay and are taken back", func(w world) {
		templates := []string{configMapTemplate, hookTemplate("pre-install"), namedConfigMap("data-settings", "helm.sh/hook: post-install"), `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {helm.sh/hook: pre-install}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, `
apiVersion: v1
kind: Secret
metadata: {name: data, annotations: {helm.sh/hook: pre-install}}
stringData: {key: {{ randAlpha 20 }}}`}
		ref := w.deploy("data", values{"value": "first"}, templates...)
		secret, settings := core("Secret", "data"), configMap("data-settings")
		key := w.Field(secret, "data.key")
		uids := map[harness.Ref]string{}
		for _, made := range []harness.Ref{core("PersistentVolumeClaim", "data"), secret, settings} {
			uids[made] = w.uid(made)
		}
		w.Delete(ref)
		w.AwaitGone(ref, configMap("data"), job("data-hook"))
		for made, uid := range uids {
			w.expectOutlives(made, uid)
		}

		w.deploy("data", values{"value": "second"}, templates...)
		for made, uid := range uids {
			w.expectOutlives(made, uid)
		}
		w.expectField(secret, "data.key", key)
		w.expectField(settings, "data.value", "second")
	})

	w.scenario("the items of a kept List outlive an upgrade and the resource", func(w world) {
		ref := w.deploy("list", nil, configMapTemplate, keptList("list-dropped"), keptList("list-last"))
		dropped, last := w.uid(configMap("list-dropped")), w.uid(configMap("list-last"))
		w.upgrade(ref, nil, configMapTemplate, keptList("list-last"))
		w.Delete(ref)
		w.AwaitGone(ref, configMap("list"))
		w.expectOutlives(configMap("list-dropped"), dropped)
		w.expectOutlives(configMap("list-last"), last)
	})

	w.scenario("what a failed revision made goes though the history has moved on", func(w world) {
		ref := w.create("stray", values{"value": "a"}, namedConfigMap("stray-made", ""), invalidService)
		w.AwaitReason(ref, status.ReleaseFailed, "stray-a")
		w.expectField(configMap("stray-made"), "data.value", "a")
		// The second revision fails before it can prune, and leaves the history no room for the first.
		w.change(ref, values{"manual": true}, configMapTemplate, hookTemplate("pre-install"))
		w.exitHook("stray", 1)
		w.AwaitReason(ref, status.HookFailed)
		w.operator.Pass(ref)
		w.upgrade(ref, nil, configMapTemplate)
		w.AwaitGone(configMap("stray-made"))
	})
}

func TestOrphanPolicyHoldsInEveryState(t *testing.T) {
	w := newWorld(t, "finalizer: WhenNeeded")
	// The garbage collector does not wait for the operator, so the owner references must be gone before the deletion.
	orphan := func(w world, ref harness.Ref, remove func(harness.Ref)) {
		child, stored := configMap(ref.Name), record(ref.Name, 1)
		childUID := w.uid(child)
		w.Annotate(ref, annotation.DeletionPolicy, "orphan")
		w.AwaitField(child, "metadata.ownerReferences", "")
		w.AwaitField(stored, "metadata.ownerReferences", "")
		remove(ref)
		w.AwaitGone(ref)
		w.expectOutlives(child, childUID)
		w.expectField(stored, "metadata.name", stored.Name)
	}

	w.scenario("set before a first install that fails", func(w world) {
		ref := w.createAs(widget("before"), map[string]string{annotation.DeletionPolicy: "orphan"}, values{"value": "a"}, configMapTemplate, invalidService)
		w.AwaitReason(ref, status.ReleaseFailed, "before-a")
		orphan(w, ref, w.Delete)
	})

	w.scenario("set after a first install that failed", func(w world) {
		ref := w.create("after", values{"manual": true}, configMapTemplate, hookTemplate("post-install"))
		w.exitHook("after", 1)
		w.AwaitReason(ref, status.HookFailed)
		orphan(w, ref, w.Delete)
	})

	w.scenario("set while paused and deleted in the foreground", func(w world) {
		ref := w.deploy("paused", nil, configMapTemplate)
		w.Annotate(ref, annotation.Paused, "true")
		w.operator.Pass(ref)
		orphan(w, ref, w.deleteInForeground)
	})
}
