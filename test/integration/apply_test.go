package integration

import (
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// idleWorkload is a workload with no pods, and with further fields of its spec, its pod and its container.
func idleWorkload(kind, spec, pod, container string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: 0
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  %s
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      %s
      containers:
      - name: app
        image: app:1
        %s`, kind, spec, pod, container)
}

func statefulSet(name string) harness.Ref {
	return harness.Ref{APIVersion: "apps/v1", Kind: "StatefulSet", Name: name}
}

// withValueLabel gives a template a label that follows the value "value", so that an upgrade can change nothing else in it.
func withValueLabel(template string) string {
	return strings.Replace(template, "metadata: {", "metadata: {labels: {value: {{ .Values.value }}}, ", 1)
}

func TestUpgradeLeavesWhatTheManifestSays(t *testing.T) {
	w := newSpace(t)
	chart := w.rawChartWith(map[string]string{"templates/second.yaml": `{{ tpl (.Values.second | default "") . }}`})
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart)})

	w.scenario("a port gains and loses a second protocol", func(w world) {
		const tcp, udp = "{name: tcp, port: 53, protocol: TCP}", "{name: udp, port: 53, protocol: UDP}"
		service := core("Service", "dns")
		ref := w.deploy("dns", values{"ports": tcp}, "{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {ports: [{{ .Values.ports }}]}}")
		protocols := func() string {
			return w.Field(service, "spec.ports.0.protocol") + w.Field(service, "spec.ports.1.protocol")
		}
		w.upgrade(ref, values{"ports": tcp + ", " + udp})
		w.expect("the protocols", protocols(), "TCPUDP")
		w.upgrade(ref, values{"ports": udp})
		w.expect("the protocols", protocols(), "UDP")
	})

	w.scenario("a variable is repeated and then is not", func(w world) {
		const base, path = "{name: A, value: base}", "spec.template.spec.containers.0.env"
		ref := w.deploy("env", values{"env": base}, idleWorkload("Deployment", "", "", "env: [{{ .Values.env }}]"))
		w.upgrade(ref, values{"env": base + ", {name: A, value: mine}"})
		w.expectField(deployment("env"), path, "[map[name:A value:base] map[name:A value:mine]]")
		w.upgrade(ref, values{"env": base})
		w.expectField(deployment("env"), path, "[map[name:A value:base]]")
		// A write in between would have started pods with other variables.
		w.operator.Pass(ref)
		w.expectField(deployment("env"), "metadata.generation", "3")
	})

	w.scenario("a Job that has expired runs again", func(w world) {
		jobs := w.followJobs("expired")
		ref := w.deploy("expired", nil, strings.Replace(plainJob(), "backoffLimit: 0", "ttlSecondsAfterFinished: 0", 1), configMapTemplate)
		w.AwaitGone(job("expired-hook"))
		w.operator.Pass(ref)
		w.expect("the Jobs before the upgrade", jobs(), "hook")
		w.upgrade(ref, values{"value": "new"})
		w.expect("the Jobs after the upgrade", jobs(), "hook hook")
	})

	w.scenario("an object that is rendered twice differently is refused", func(w world) {
		for name, metadata := range map[string]string{"twice": "name: twice", "spelled-out": "name: spelled-out, namespace: " + w.Namespace} {
			ref := w.create(name, values{"value": "one", "second": "{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}, data: {value: two}}"}, configMapTemplate)
			w.AwaitReason(ref, status.ReleaseFailed, "ConfigMap "+name, "templates/objects.yaml", "templates/second.yaml")
			w.expectField(configMap(name), "metadata.name", "")
			w.Delete(ref)
		}
	})

	w.scenario("metadata that the server owns is ignored", func(w world) {
		const exported = `metadata: {resourceVersion: "7", uid: 0c6f1a52-0000-4000-8000-000000000000, generation: 4, creationTimestamp: "2020-01-01T00:00:00Z", `
		ref := w.deploy("exported", values{"value": "old"}, strings.Replace(configMapTemplate, "metadata: {", exported, 1))
		w.upgrade(ref, values{"value": "new"})
		w.expectField(configMap("exported"), "data.value", "new")
		w.operator.Pass(ref)
		w.expect("the repairs", len(w.eventsAbout(ref, "DriftRepaired")), 0)
	})
}

func TestUpgradeDoesNotFightTheClustersDefaults(t *testing.T) {
	w := newWorld(t)

	w.scenario("a claim with a null class gets a label", func(w world) {
		class, claim := w.classWithVolume("null"), core("PersistentVolumeClaim", "claim")
		ref := w.create("claim", values{"value": "old"}, withValueLabel(claimOfClass("null")))
		// This is what a default class does. A real one would reach the claims of other tests.
		w.uid(claim)
		w.Patch(claim, `{"spec":{"storageClassName":"`+class+`"}}`)
		w.AwaitReason(ref, status.Healthy)
		w.upgrade(ref, values{"value": "new"})
		w.expectField(claim, "metadata.labels.value", "new")
		w.expectField(claim, "spec.storageClassName", class)
	})

	w.scenario("a workload leaves its default strategy", func(w world) {
		ref := w.deploy("strategy", nil, idleWorkload("StatefulSet", "", "", ""), idleWorkload("Deployment", "", "", ""))
		w.upgrade(ref, nil, idleWorkload("StatefulSet", "updateStrategy: {type: OnDelete}", "", ""), idleWorkload("Deployment", "strategy: {type: Recreate}", "", ""))
		w.expectField(statefulSet("strategy"), "spec.updateStrategy", "map[type:OnDelete]")
		w.expectField(deployment("strategy"), "spec.strategy", "map[type:Recreate]")
	})

	w.scenario("an aggregated role never loses its rules", func(w world) {
		role := clusterRole(w.Namespace + "-aggregate")
		ref := w.deploy("part", values{"value": "old"},
			strings.Replace(clusterRoleTemplate, "metadata: {", "metadata: {labels: {part-of: {{ .Release.Namespace }}}, ", 1), withValueLabel(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}-aggregate}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: {{ .Release.Namespace }}}}]}
rules: []`))
		w.AwaitField(role, "rules.0.verbs.0", "get")
		watcher := w.watchFromNow(&rbacv1.ClusterRoleList{})
		w.operator.Pass(ref)
		w.upgrade(ref, values{"value": "new"})
		w.AwaitField(role, "metadata.labels.value", "new")
		// The rules come back within moments, so only a watch shows that they were gone.
		for event := range watcher.ResultChan() {
			if written, isRole := event.Object.(*rbacv1.ClusterRole); isRole && written.Name == role.Name {
				w.expect("the number of rules", len(written.Rules), 1)
				if written.Labels["value"] == "new" {
					return
				}
			}
		}
		w.T.Error("the watch of roles ended early")
	})
}
