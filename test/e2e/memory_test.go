//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"example.com/webapp-operator/test/e2e/testbed"
)

// These tests run the operator under the memory limit that it ships with.

func TestLargeSecretsFitTheMemoryLimit(t *testing.T) {
	namespace := bed.Namespace(t, nil)
	bed.HoldToMemoryLimit(t, operatorNamespace, "app.kubernetes.io/name=webapp-operator")
	store := func(name, filler string) {
		secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {key: %q}}", name, strings.Repeat(name+filler, 1_000_000/len(name+filler)))
		_, err := bed.Run(secret, "kubectl", "apply", "--server-side", "-n", namespace, "-f", "-")
		testbed.Must(t, err)
	}
	// A stopped app has no pods, of which one node could not hold so many.
	app := func(name string, secrets int) string {
		var volumes []string
		for i := range secrets {
			volumes = append(volumes, fmt.Sprintf("{name: v%[1]d, mountPath: /v%[1]d, secret: {secretName: s%[1]d}}", i))
		}
		return fmt.Sprintf("---\n{apiVersion: myapp.example.com/v1, kind: WebApp, metadata: {name: %s}, spec: {%s, stopped: true, volumes: [%s]}}\n", name, web, strings.Join(volumes, ", "))
	}
	for i := range 16 {
		store(fmt.Sprint("s", i), " a line of text\n")
	}
	var apps strings.Builder
	const many = 30
	for i := range many {
		apps.WriteString(app(fmt.Sprint("app", i), 1))
	}
	bed.Apply(t, namespace, apps.String()+app("large", 16))
	awaitRevision := func(revision string) {
		bed.Await(t, namespace, "webapps", "{.items[*].status.deployedRelease.revision}", strings.TrimSpace(strings.Repeat(revision+" ", many+1)))
	}
	awaitRevision("1")
	store("s0", " a rotated line\n")
	awaitRevision("2")
}

const tplOperator = `
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: texts.e2e.example.com}, spec: {
  group: e2e.example.com, scope: Namespaced, names: {kind: Text, plural: texts}, versions: [{name: v1, served: true, storage: true,
    subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: operator},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: default}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: operator}, data: {
  watches: "[{group: e2e.example.com, version: v1, kind: Text, chart: /config/chart}]",
  chart: "{apiVersion: v2, name: text, version: 1.0.0}", template: "{{ tpl .Values.text . }}"}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {selector: {matchLabels: {app: operator}}, template: {metadata: {labels: {app: operator}}, spec: {
  containers: [{name: operator, image: %q, args: [--watches-file=/config/watches.yaml], env: [{name: WATCH_NAMESPACE, value: %s}],
    resources: {limits: {memory: %s}}, volumeMounts: [{name: config, mountPath: /config}]}],
  volumes: [{name: config, configMap: {name: operator, items: [
    {key: watches, path: watches.yaml}, {key: chart, path: chart/Chart.yaml}, {key: template, path: chart/templates/text.yaml}]}}]}}}}`

func TestGreedyRendersFitTheMemoryLimit(t *testing.T) {
	namespace := bed.Namespace(t, nil)
	shipped := bed.Kubectl(t, "get", "deployment", "-n", operatorNamespace, "webapp-operator", "-o", "jsonpath={.spec.template.spec.containers[0].resources.limits.memory}")
	bed.Apply(t, namespace, fmt.Sprintf(tplOperator, bed.Image, namespace, shipped))
	bed.Kubectl(t, "wait", "--for=condition=Established", "crd/texts.e2e.example.com")
	t.Cleanup(func() { bed.Kubectl(t, "delete", "crd", "texts.e2e.example.com") })
	bed.Kubectl(t, "rollout", "status", "-n", namespace, "deployment/operator")
	bed.HoldToMemoryLimit(t, namespace, "app=operator")

	greedy := []string{
		`{{ range until 100000000 }}{{ end }}`, `{{ repeat 2000000000 "ab" }}`, `{{ tpl (index .Values "text") . }}`,
		`{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ print $a }}`, `{{ $a := "a" }}{{ range until 40 }}{{ $a = print $a $a }}{{ end }}`,
		`a: [{{ repeat 5000000 "[]," }}]`,
	}
	var texts strings.Builder
	for i, text := range append(append(greedy, greedy...), "{apiVersion: v1, kind: ConfigMap, metadata: {name: fine}}") {
		fmt.Fprintf(&texts, "---\n{apiVersion: e2e.example.com/v1, kind: Text, metadata: {name: text-%02d}, spec: {text: %q}}\n", i, text)
	}
	bed.Apply(t, namespace, texts.String())
	bed.Await(t, namespace, "texts", `{.items[*].status.conditions[?(@.type=="Ready")].reason}`, strings.Repeat("RenderLimitExceeded ", 2*len(greedy))+"Healthy")
}
