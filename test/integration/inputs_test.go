package integration

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/discovery"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestRandomOutputMakesOneRevision(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, `
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {random: {{ randAlphaNum 20 }}, time: {{ now | quote }}}`)
	random := w.Field(configMap("app"), "data.random")
	w.operator.Restart()
	w.operator.Pass(ref)
	w.Delete(configMap("app"))
	w.AwaitField(configMap("app"), "data.random", random)
	w.expect("the history", w.History("app"), "1:deployed")
}

func TestGeneratedPasswordSurvives(t *testing.T) {
	w := newWorld(t)
	secret := core("Secret", "app")
	ref := w.deploy("app", nil, `{{ $old := lookup "v1" "Secret" .Release.Namespace "app" }}
apiVersion: v1
kind: Secret
metadata: {name: app}
data: {password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $old }}}`, configMapTemplate)
	password := w.Field(secret, "data.password")
	w.operator.Restart()
	w.change(ref, values{"value": "new"})
	w.AwaitReason(ref, status.Healthy)
	w.operator.Pass(ref)
	w.expectField(secret, "data.password", password)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}

const copiesSource = `
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {value: {{ lookup "v1" "ConfigMap" .Release.Namespace "source" | dig "data" "value" "none" }}}`

func TestLookedUpObjectIsAnInput(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, copiesSource)
	w.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {value: one}}")
	w.AwaitField(configMap("app"), "data.value", "one")
	w.AwaitHistory("app", "1:superseded 2:deployed")

	// A change that renders the same is noted on the record, and makes no revision.
	noted := w.Field(record("app", 2), "metadata.resourceVersion")
	w.Patch(configMap("source"), `{"metadata":{"labels":{"a":"b"}}}`)
	w.Eventually(func() error {
		return harness.Expect("whether the note changed", w.Field(record("app", 2), "metadata.resourceVersion") != noted, true)
	})
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")

	w.operator.Kill()
	w.Patch(configMap("source"), `{"data":{"value":"two"}}`)
	w.operator.Start()
	w.AwaitField(configMap("app"), "data.value", "two")
	w.AwaitHistory("app", "1:superseded 2:superseded 3:deployed")
}

func TestLookedUpListLeavesOutTheReleaseItself(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, `
apiVersion: v1
kind: Secret
metadata: {name: app}
stringData: {random: {{ randAlphaNum 20 }}, seen: "{{ range (lookup "v1" "Secret" .Release.Namespace "").items }}{{ .metadata.name }} {{ end }}"}`)
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:deployed")
	w.Apply("{apiVersion: v1, kind: Secret, metadata: {name: other}}")
	w.AwaitHistory("app", "1:superseded 2:deployed")
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}

func TestCapabilityThatAppearsMakesOneUpgrade(t *testing.T) {
	w := newSpace(t)
	chart := w.WriteFiles(map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: capable, version: 1.0.0}",
		"templates/map.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: app},
  data: {random: {{ randAlphaNum 20 }}, has: "{{ .Capabilities.APIVersions.Has "wanted.example.org/v1/Thing" }}"}}`,
	})
	// Only the watch of CRDs can bring the news, and its first attempt fails.
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart), Args: []string{"--reconcile-period=0"}})
	w.operator.Kill()
	var failed atomic.Bool
	w.operator.FailWhen(func(r harness.Request) bool {
		return strings.HasSuffix(r.Path, "/customresourcedefinitions") && !failed.Swap(true)
	})
	w.operator.Start()
	ref := w.deploy("app", nil)
	thing := definition("Thing", "Namespaced", openSchema)
	w.Apply(strings.ReplaceAll(thing, "test.example.com", "unrelated.example.org"))
	w.Apply(strings.ReplaceAll(thing, "test.example.com", "wanted.example.org"))
	w.AwaitField(configMap("app"), "data.has", "true")
	w.expect("whether an attempt failed", failed.Load(), true)
	w.Apply(strings.ReplaceAll(thing, "test.example.com", "later.example.org"))
	w.AwaitReason(ref, status.Healthy)
	w.operator.Restart()
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}

func TestAPIThatIsDownAtTheStartChangesNoRelease(t *testing.T) {
	w := newPrivateSpace(t) // A group that does not answer would stall the controllers of the shared cluster.
	chart := w.WriteFiles(map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: capable, version: 1.0.0}",
		"templates/map.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {has: "{{ .Capabilities.APIVersions.Has .Values.api }}"}}`,
	})
	w.Apply(strings.ReplaceAll(definition("Thing", "Namespaced", openSchema), "test.example.com", "wanted.example.org"))
	w.Apply("{apiVersion: wanted.example.org/v1, kind: Thing, metadata: {name: served}}")
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart)})
	ref := w.deploy("app", values{"api": "wanted.example.org/v1"})
	w.operator.Kill()

	w.Patch(harness.Ref{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", Name: "v1.wanted.example.org"},
		`{"metadata":{"labels":null},"spec":{"service":{"namespace":"default","name":"absent"},"insecureSkipTLSVerify":true}}`)
	w.Eventually(func() error {
		_, err := discovery.NewDiscoveryClientForConfigOrDie(w.Config).ServerPreferredResources()
		return harness.Expect("whether the group is down", strings.Contains(fmt.Sprint(err), "wanted.example.org"), true)
	})
	w.operator.Start()
	w.operator.Pass(ref)
	w.expect("the history", w.History("app"), "1:deployed")
	w.expectField(configMap("app"), "data.has", "true")
}

func TestValuesAreWhatHelmWouldUse(t *testing.T) {
	w := newSpace(t)
	chart := w.WriteFiles(map[string]string{
		"Chart.yaml":  "{apiVersion: v2, name: values, version: 1.0.0}",
		"values.yaml": "{gone: here, zero: 1, flag: true, text: words, big: 1}",
		"templates/map.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: app},
  data: {all: "{{ hasKey .Values "gone" }} {{ .Values.zero }} {{ .Values.flag }} [{{ .Values.text }}] {{ .Values.big }}"}}`,
	})
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart)})
	ref := w.deploy("app", values{"gone": nil, "zero": 0, "flag": false, "text": "", "big": 10000000})
	w.expectField(configMap("app"), "data.all", "false 0 false [] 10000000")

	w.Patch(ref, `{"spec":null}`)
	w.AwaitField(configMap("app"), "data.all", "true 1 true [words] 1")
	w.AwaitReason(ref, status.Healthy)
	w.Patch(ref, `{"spec":{}}`)
	w.AwaitReason(ref, status.Healthy)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}

func TestPackagedChartWithSubchartsServesEachResourceItsOwn(t *testing.T) {
	w := newSpace(t)
	dir := w.WriteFiles(map[string]string{
		"Chart.yaml": `{apiVersion: v2, name: parent, version: 1.0.0, dependencies: [
  {name: cache, version: 1.0.0, condition: cache.enabled}, {name: common, version: 1.0.0}]}`,
		"templates/map.yaml":                 `{{ include "common.map" (print .Release.Name "-main") }}`,
		"charts/common/Chart.yaml":           "{apiVersion: v2, name: common, version: 1.0.0, type: library}",
		"charts/common/templates/_map.tpl":   `{{ define "common.map" }}{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }}}}{{ end }}`,
		"charts/cache/Chart.yaml":            "{apiVersion: v2, name: cache, version: 1.0.0}",
		"charts/cache/values.yaml":           "enabled: true",
		"charts/cache/templates/map.yaml":    `{{ include "common.map" (print .Release.Name "-cache") }}`,
		"charts/cache/crds/definitions.yaml": definition("Cache", "Namespaced", openSchema),
	})
	w.Run("helm", "package", dir, "--destination", dir)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", dir+"/parent-1.0.0.tgz")})

	w.deploy("without", values{"cache": values{"enabled": false}})
	w.expectField(configMap("without-main"), "metadata.name", "without-main")
	w.expectField(configMap("without-cache"), "metadata.name", "")
	w.expectField(crdOf("Cache"), "metadata.name", "")
	w.deploy("with", nil)
	w.expectField(configMap("with-cache"), "metadata.name", "with-cache")
	w.expectField(crdOf("Cache"), "spec.names.kind", "Cache")
}

func TestNewChartUpgradesWithoutTouchingWhatIsTheSame(t *testing.T) {
	w := newSpace(t)
	chart := func(version string) string {
		return w.WriteFiles(map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: " + version + "}", "templates/app.yaml": deploymentTemplate})
	}
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", chart("1.0.0"))})
	w.deploy("app", nil)
	version := w.Field(deployment("app"), "metadata.resourceVersion")
	w.operator.Config.Watches = watch("Widget", chart("1.1.0"))
	w.operator.Restart()
	w.AwaitHistory("app", "1:superseded 2:deployed")
	w.expectField(deployment("app"), "metadata.resourceVersion", version)
}

func TestValuesBeyondTheLimitsAreRefused(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", values{"value": "kept"}, configMapTemplate)
	deep := values{}
	for range 100 {
		deep = values{"a": deep}
	}
	w.change(ref, values{"value": "lost", "deep": deep})
	w.AwaitReason(ref, status.ReleaseFailed, "nested more than 64 levels")
	w.change(ref, values{"deep": nil, "huge": strings.Repeat("x", 1<<20)})
	w.AwaitReason(ref, status.ReleaseFailed, "the limit is 1048576")
	w.change(ref, values{"huge": nil}, configMapTemplate, "\n# {{ randAlphaNum 1200000 }}")
	w.AwaitReason(ref, status.ReleaseTooLarge, "its Secret holds")
	w.expectField(configMap("app"), "data.value", "kept")
	w.expect("the history", w.History("app"), "1:deployed")
}

func TestLookupsThatFeedEachOtherBackOff(t *testing.T) {
	w := newWorld(t)
	restless := `{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "" }}` + strings.Replace(configMapTemplate, ".Values.value", "randAlphaNum 20", 1)
	a, b := w.create("a", nil, restless), w.create("b", nil, restless)
	w.Eventually(func() error {
		messages := w.Field(a, "status.conditions.0.message") + w.Field(b, "status.conditions.0.message")
		return harness.Expect("whether either is backing off: "+messages, strings.Contains(messages, "upgrades are backing off"), true)
	})
}
