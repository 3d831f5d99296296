package integration

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

const bindingTemplate = `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ .Release.Name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Values.value }}}`

// In these scenarios the test does the hook's work, while the hook's pod waits for it.
func TestDryRunRefusesOnlyWhatTheUpgradeCannotChange(t *testing.T) {
	w := newWorld(t)
	binding := func(name string) harness.Ref {
		return harness.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding", Name: name}
	}

	w.scenario("a hook deletes a binding whose role changes", func(w world) {
		ref := w.deploy("rebound", values{"value": "old", "manual": true}, hookTemplate("pre-upgrade"), bindingTemplate)
		w.change(ref, values{"value": "new"})
		w.AwaitReason(ref, status.HookRunning)
		w.Delete(binding("rebound"))
		w.exitHook("rebound", 0)
		w.AwaitReason(ref, status.Healthy)
		w.expectField(binding("rebound"), "roleRef.name", "new")
		w.expect("the history", w.History("rebound"), "1:superseded 2:deployed")
	})

	w.scenario("a hook widens a CRD", func(w world) {
		const object = "\n{apiVersion: test.example.com/v1, kind: Narrow, metadata: {name: %s}, spec: %s}"
		crd := w.put(definition("Narrow", "Namespaced", "{type: object, properties: {spec: {type: string, enum: [old]}}}"))
		w.put(fmt.Sprintf(object, "probe", "old"), client.DryRunAll)
		ref := w.deploy("widened", values{"value": "old", "manual": true}, hookTemplate("pre-upgrade"), fmt.Sprintf(object, "widened", "{{ .Values.value }}"))
		w.change(ref, values{"value": "new"})
		w.AwaitReason(ref, status.HookRunning)
		w.Patch(crd, `{"spec":{"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","properties":{"spec":{"type":"string"}}}}}]}}`)
		w.put(fmt.Sprintf(object, "probe", "new"), client.DryRunAll)
		w.exitHook("widened", 0)
		w.AwaitReason(ref, status.Healthy)
		w.expectField(custom("Narrow", "widened"), "spec", "new")
	})

	w.scenario("a node port moves to another Service", func(w world) {
		service := func(name, kind, port string) string {
			return fmt.Sprintf("\n{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: %s, ports: [{port: 80, %s}]}}", name, kind, port)
		}
		ref := w.deploy("port", nil, service("port-a", "NodePort", ""), service("port-b", "ClusterIP", ""))
		port := w.Field(core("Service", "port-a"), "spec.ports.0.nodePort")
		w.upgrade(ref, nil, service("port-a", "ClusterIP", ""), service("port-b", "NodePort", "nodePort: "+port))
		w.expectField(core("Service", "port-b"), "spec.ports.0.nodePort", port)
	})

	w.scenario("a refusal that outlasts the hook stops the upgrade before any write", func(w world) {
		ref := w.deploy("bound", values{"value": "old"}, hookTemplate("pre-upgrade"), configMapTemplate, bindingTemplate)
		version := w.Field(configMap("bound"), "metadata.resourceVersion")
		w.change(ref, values{"value": "new"})
		w.AwaitReason(ref, status.ReleaseFailed, "RoleBinding bound", "roleRef")
		w.expectField(configMap("bound"), "metadata.resourceVersion", version)
		w.Delete(ref)
	})

	w.scenario("a webhook's refusal is a failed dry run and no missing right", func(w world) {
		ref := w.deploy("denied", values{"value": "old"}, configMapTemplate)
		w.admit(configMap("denied"), "CREATE, UPDATE", func(admission.Request) admission.Response { return admission.Denied("not this value") })
		w.change(ref, values{"value": "new"})
		w.AwaitReason(ref, status.ReleaseFailed, "dry run", "ConfigMap denied", "not this value")
		w.expect("the history", w.History("denied"), "1:deployed")
	})
}
