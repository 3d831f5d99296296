package integration

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fleetv1 "example.com/webapp-operator/api/v1"
	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// widgets is the Fleet that a watch of Widgets makes.
var widgets = harness.Ref{APIVersion: "myapp.example.com/v1", Kind: "Fleet", Name: "widget"}

// canaryFirst is a fleet key whose first wave is the resources with the label wave: canary.
func canaryFirst(more string) string {
	return "fleet: {waves: [{name: canaries, selector: {matchLabels: {wave: canary}}}], " + more + "}"
}

// appChart is a chart with one Deployment, whose default image has this tag.
func (w world) appChart(version, tag string, more map[string]string) string {
	w.T.Helper()
	files := map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: " + version + "}", "values.yaml": "image: app:" + tag, "templates/deployment.yaml": deploymentTemplate,
	}
	maps.Copy(files, more)
	return w.WriteFiles(files)
}

// inOwnNamespace has the operator take the test's namespace for its own.
func (w world) inOwnNamespace(watches string) harness.Config {
	return harness.Config{Watches: watches, Env: []string{"POD_NAMESPACE=" + w.Namespace}}
}

// deployAll creates healthy Widgets. The first is the canary.
func (w world) deployAll(names ...string) {
	w.T.Helper()
	for _, name := range names {
		w.create(name, nil)
	}
	w.Patch(widget(names[0]), `{"metadata":{"labels":{"wave":"canary"}}}`)
	for _, name := range names {
		w.AwaitReason(widget(name), status.Healthy)
	}
}

func (w world) fleet() harness.Ref {
	ref := widgets
	ref.Name = cmp.Or(w.fleetName, ref.Name)
	return ref
}

func (w world) fleetStatus() (found fleetv1.FleetStatus, isCurrent bool) {
	w.T.Helper()
	obj := w.Get(w.fleet())
	if obj == nil {
		return found, false
	}
	encoded, err := json.Marshal(obj.Object["status"])
	w.Must(err)
	w.Must(json.Unmarshal(encoded, &found))
	return found, found.ObservedGeneration == obj.GetGeneration()
}

// awaitFleet waits until Ready has this reason, and a message that holds the fragment.
func (w world) awaitFleet(reason fleetv1.Phase, fragment string) (found fleetv1.FleetStatus) {
	w.T.Helper()
	w.Eventually(func() error {
		var isCurrent bool
		found, isCurrent = w.fleetStatus()
		if ready := meta.FindStatusCondition(found.Conditions, status.ConditionReady); !isCurrent || ready.Reason != string(reason) || !strings.Contains(ready.Message, fragment) {
			return fmt.Errorf("the Fleet is %+v, want %s with %q", found, reason, fragment)
		}
		return nil
	})
	return found
}

func (w world) expectKstatus(want kstatus.Status) {
	w.T.Helper()
	result, err := kstatus.Compute(w.Get(widgets))
	w.Must(err)
	w.expect("what kstatus makes of the Fleet", result.Status, want)
}

// expectVersions checks the chart that each Widget shows, given as "a=1.0.0 b=1.1.0".
func (w world) expectVersions(want string) {
	w.T.Helper()
	for pair := range strings.FieldsSeq(want) {
		name, version, _ := strings.Cut(pair, "=")
		w.expectField(widget(name), "status.chart.version", version)
	}
}

const appImage = "spec.template.spec.containers.0.image"

// keptCharts returns how many charts the namespace has Secrets of, and how many Secrets those are.
func (w world) keptCharts() (charts, parts int) {
	w.T.Helper()
	var secrets corev1.SecretList
	w.Must(w.Client.List(w.T.Context(), &secrets, client.InNamespace(w.Namespace), client.HasLabels{annotation.ChartDigestLabel}))
	digests := map[string]bool{}
	for _, secret := range secrets.Items {
		digests[secret.Labels[annotation.ChartDigestLabel]] = true
	}
	return len(digests), len(secrets.Items)
}

func (w world) awaitKeptCharts(want int) {
	w.T.Helper()
	w.Eventually(func() error {
		charts, _ := w.keptCharts()
		return harness.Expect("the number of kept charts", charts, want)
	})
}

func TestAChartGoesOutInWaves(t *testing.T) {
	w := newSpace(t)
	strict := map[string]string{"values.schema.json": `{"properties": {"colour": false}}`}
	keys := canaryFirst("soak: 1h, approval: Manual, allowPins: true")
	w.operator = w.StartOperator(w.inOwnNamespace(watch("Widget", w.appChart("1.0.0", "1", strict), keys)))
	w.deployAll("canary", "plain", "pinned", "paused")
	w.deploy("own-image", values{"image": "mine:1"})
	w.awaitFleet(fleetv1.Current, "1.0.0")
	w.expectKstatus(kstatus.CurrentStatus)
	w.Annotate(widget("pinned"), annotation.ChartVersion, "1.0.0")
	w.Annotate(widget("paused"), annotation.Paused, "true")
	w.operator.Config.Watches = watch("Widget", w.appChart("1.1.0", "2", nil), keys)

	w.scenario("the plan writes nothing, and waits for approval", func(w world) {
		w.operator.TakeRequests()
		w.operator.Restart()
		found := w.awaitFleet(fleetv1.AwaitingApproval, "1.1.0")
		w.expect("the plan", *found.Plan, fleetv1.Plan{Unchanged: 1, Changed: 4, Restarts: 4})
		w.expectKstatus(kstatus.InProgressStatus)
		requests := w.operator.TakeRequests()
		w.expect("the dry runs", count(requests, func(r harness.Request) bool { return r.DryRun }), 4)
		w.expect("the reads of one workload or one history", count(requests, func(r harness.Request) bool {
			return r.Method == http.MethodGet && (strings.Contains(r.Path, "/deployments/") || strings.Contains(r.Query.Get("labelSelector"), "name="))
		}), 0)
		w.expectNone("writes to releases", slices.DeleteFunc(requests, func(r harness.Request) bool {
			return !r.IsWrite() || !strings.Contains(r.Path, "/deployments") && !strings.Contains(r.Path, "sh.helm.release")
		}))
		w.StartCommand("fleet", "status", "-n", w.Namespace).Exits(0, "set spec.approved to "+found.Target.Digest, "1 unchanged, 4 changed (4 with a restart), 0 refused")
		w.Annotate(widget("plain"), annotation.ChartVersion, "1.1.0")
		w.AwaitReason(widget("plain"), status.InvalidAnnotation, "has approved")
		w.Annotate(widget("plain"), annotation.ChartVersion, "")

		w.Patch(widgets, `{"spec":{"approved":"`+found.Target.Digest+`"}}`)
		w.awaitFleet(fleetv1.Rolling, "soaking in wave canaries")
		w.expectField(widget("canary"), "status.chart.digest", found.Target.Digest)
	})
	w.scenario("the rest live on the old chart, after a restart too", func(w world) {
		w.operator.Restart()
		w.upgrade(widget("plain"), values{"replicas": 2})
		w.Delete(deployment("pinned"))
		w.AwaitField(deployment("pinned"), appImage, "app:1")
		w.deploy("new", nil)
		w.create("early", values{"colour": "red"})
		w.expect("the phase", w.AwaitReason(widget("early"), status.AwaitingChart, "needs version 1.1.0", "colour").Phase, status.Pending)
		w.change(widget("own-image"), values{"image": "mine:2"})
		w.AwaitHistory("own-image", "1:superseded 2:deployed")
		w.Annotate(widget("own-image"), annotation.RollbackTo, "1")
		w.AwaitField(deployment("own-image"), appImage, "mine:1")
		w.expectVersions("canary=1.1.0 plain=1.0.0 new=1.0.0 own-image=1.0.0")
		w.expect("the canaries that are healthy", w.operator.Metric("helm_operator_fleet_resources", `wave="canaries"`, `state="healthy"`), 1)
	})
	w.scenario("the last wave leaves out the pinned and the paused", func(w world) {
		following := w.StartCommand("fleet", "status", "Widget", "-n", w.Namespace)
		following.AwaitOutput("soaking until")
		generation := w.Field(widget("plain"), "metadata.generation")
		w.Patch(widgets, `{"spec":{"soak":"0s"}}`)
		following.Exits(0, "Version 1.1.0 is current", "canaries  [####################]  1/1 updated, 1 healthy", "Pinned     "+w.Namespace+"/pinned", "Paused     "+w.Namespace+"/paused")
		w.AwaitReason(widget("early"), status.Healthy)
		w.expectVersions("plain=1.1.0 new=1.1.0 early=1.1.0 own-image=1.1.0 pinned=1.0.0 paused=1.0.0")
		w.expectField(widget("plain"), "metadata.generation", generation)
		w.awaitEventAbout(widgets, "Current", "1.1.0")
	})
	w.scenario("a chart is dropped with its last user, and then all is idle", func(w world) {
		w.awaitKeptCharts(2)
		w.Annotate(widget("pinned"), annotation.ChartVersion, "")
		w.Annotate(widget("paused"), annotation.Paused, "")
		w.awaitKeptCharts(1)
		w.AwaitField(widgets, "status.kept", "")
		for _, name := range []string{"pinned", "paused"} {
			w.AwaitReason(widget(name), status.Healthy)
		}
		w.operator.Pass(widget("plain"))
		w.operator.TakeRequests()
		w.Patch(widgets, `{"metadata":{"labels":{"look":"again"}}}`)
		w.operator.Pass(widget("plain"))
		// Other tests' CRDs cause discovery.
		w.expectNone("requests", slices.DeleteFunc(w.operator.TakeRequests(), func(r harness.Request) bool {
			return strings.Contains(r.Path, "/events") || !strings.Contains(r.Path, "/namespaces/")
		}))
	})
}

func TestABadChartIsUndone(t *testing.T) {
	w := newSpace(t)
	keys := []string{canaryFirst("maxInFlight: 1"), "progressDeadline: 10m"}
	serve := func(version, tag string, more map[string]string) {
		w.operator.Rewrite(watch("Widget", w.appChart(version, tag, more), keys...))
	}
	w.operator = w.StartOperator(w.inOwnNamespace(watch("Widget", w.appChart("1.0.0", "1", nil), keys...)))
	w.deployAll("canary", "b", "c")

	w.scenario("one that is refused never starts", func(w world) {
		serve("1.1.0", "2", map[string]string{"templates/bad.yaml": strings.Replace(configMapTemplate, "{{ .Release.Name }}", "{{ .Release.Name }}-No", 1)})
		found := w.awaitFleet(fleetv1.Halted, "the plan found 3 refusals")
		w.expectContains("the cause", found.Exceptions[0].Message, "RFC 1123")
		w.expect("the history", w.History("canary"), "1:deployed")
	})
	w.scenario("one that fails in a later wave takes the canary back, with its present values", func(w world) {
		w.upgrade(widget("canary"), values{"image": "mine:1", "replicas": 2})
		serve("1.2.0", "broken", nil)
		found := w.awaitFleet(fleetv1.Undone, "Version 1.2.0 was undone, since it has had 1 failure")
		w.expect("the first wave", found.Waves[0], fleetv1.WaveStatus{Name: "canaries", Total: 1})
		w.expect("the second wave", found.Waves[1], fleetv1.WaveStatus{Name: "rest", Total: 2, Failed: 1})
		w.expectKstatus(kstatus.FailedStatus)
		for _, name := range []string{"canary", "b", "c"} {
			w.AwaitReason(widget(name), status.Healthy)
		}
		w.expectVersions("canary=1.0.0 b=1.0.0 c=1.0.0")
		w.expect("the canary's history", w.History("canary"), "1:superseded 2:superseded 3:superseded 4:deployed")
		w.expectField(deployment("canary"), "spec.replicas", "2")
		w.expect("the history of the one that was not reached", w.History(map[string]string{"b": "c", "c": "b"}[found.Exceptions[0].Name]), "1:deployed")
		w.expect("the type of the event", w.awaitEventAbout(widgets, "Undone", "cannot take back a migration").Type, corev1.EventTypeWarning)
		w.expect("the stalled Fleets", w.operator.Metric("helm_operator_fleet_stalled"), 1)
		w.StartCommand("fleet", "status", "-n", w.Namespace).Exits(1, "rest      [xxxxxxxxxx..........]  0/2 updated, 1 failed", "CrashLooping")
	})
	w.scenario("it is held until a retry", func(w world) {
		w.operator.Restart()
		w.upgrade(widget("b"), values{"image": "mine:1"})
		w.upgrade(widget("c"), values{"image": "mine:1"})
		w.expectVersions("canary=1.0.0 b=1.0.0 c=1.0.0")
		w.Annotate(widgets, annotation.RetryAt, "now")
		w.awaitFleet(fleetv1.Current, "1.2.0")
		w.expectVersions("canary=1.2.0 b=1.2.0 c=1.2.0")
	})
	w.scenario("a Fleet of one's own replaces the default, and one that is invalid moves nothing", func(w world) {
		own := w.put(`{apiVersion: myapp.example.com/v1, kind: Fleet, metadata: {name: own}, spec: {resource: {group: test.example.com, kind: Widget},
  waves: [{name: a, selector: {matchLabels: {"not a label": x}}}]}}`)
		w.awaitFleet("Ignored", "The Fleet own governs")
		w.AwaitField(own, "status.conditions.0.reason", "InvalidSpec")
		serve("1.3.0", "3", nil)
		w.AwaitField(own, "status.conditions.2.message", "The newest chart is version 1.3.0")
		w.upgrade(widget("canary"), values{"replicas": 1})
		w.expectVersions("canary=1.2.0")
		w.Delete(own)
		w.awaitFleet(fleetv1.Current, "1.3.0")
	})
}

func TestAFleetInheritsReleasesOfAChartThatNobodyKept(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(w.inOwnNamespace(watch("Widget", w.appChart("1.0.0", "1", nil), "overrideValues: {mirror: a}")))
	w.deployAll("canary", "edited", "idle")
	w.Annotate(widget("idle"), annotation.ChartVersion, "1.0.0")
	w.AwaitReason(widget("idle"), status.InvalidAnnotation, "needs a Fleet")
	w.Annotate(widget("idle"), annotation.ChartVersion, "")
	w.AwaitReason(widget("idle"), status.Healthy)
	w.awaitKeptCharts(0)
	w.operator.Kill()

	// A Fleet in a tenant's namespace, and one for another kind, have no effect.
	env.NewSpace(t).Apply("{apiVersion: myapp.example.com/v1, kind: Fleet, metadata: {name: widget}, spec: {resource: {group: test.example.com, kind: Widget}}}")
	w.put("{apiVersion: myapp.example.com/v1, kind: Fleet, metadata: {name: other}, spec: {resource: {group: other.example.com, kind: Widget}}}")
	w.put("{apiVersion: myapp.example.com/v1, kind: Fleet, metadata: {name: widget}, spec: {resource: {group: test.example.com, kind: Widget}, approval: Manual}}")
	w.operator.Config.Watches = watch("Widget", w.appChart("1.1.0", "2", nil), "overrideValues: {mirror: b}")
	w.operator.Start()
	w.expect("the current chart", w.awaitFleet(fleetv1.AwaitingApproval, "1.1.0").Current, fleetv1.Chart{})

	w.Delete(deployment("idle"))
	w.AwaitField(deployment("idle"), appImage, "app:1")
	w.upgrade(widget("edited"), values{"replicas": 2})
	w.AwaitReason(widget("idle"), status.Healthy)
	w.expectVersions("canary=1.0.0 edited=1.1.0 idle=1.0.0")
	w.expect("the history", w.History("idle"), "1:deployed")

	// Without a Fleet, every resource gets the chart at once and nothing is kept.
	w.Delete(widgets)
	w.AwaitField(widget("idle"), "status.chart.version", "1.1.0")
	w.AwaitField(widget("idle"), "status.observedChart", "")
	w.awaitKeptCharts(0)
}

func TestALargeChartIsKeptAndALostOneMovesNothing(t *testing.T) {
	w := newSpace(t)
	// Helm leaves subcharts out of a record, so a chart can be larger than any release of it.
	noise := make([]byte, 2<<20)
	_, _ = rand.Read(noise)
	large := map[string]string{"charts/data/Chart.yaml": "{apiVersion: v2, name: data, version: 1.0.0}", "charts/data/noise": string(noise)}
	const manual = "fleet: {approval: Manual}"
	w.operator = w.StartOperator(w.inOwnNamespace(watch("Widget", w.appChart("1.0.0", "1", large), manual)))
	w.deployAll("a")
	_, parts := w.keptCharts()
	w.expect("the number of parts", parts, 3)

	w.operator.Config.Watches = watch("Widget", w.appChart("1.1.0", "2", nil), manual)
	w.operator.Restart()
	w.upgrade(widget("a"), values{"replicas": 2})
	found := w.awaitFleet(fleetv1.AwaitingApproval, "1.1.0")
	w.expectVersions("a=1.0.0")

	w.operator.Kill()
	w.Run("kubectl", "delete", "secrets", "-l", annotation.ChartDigestLabel+"="+found.Current.Digest)
	w.operator.Start()
	w.AwaitField(widgets, "status.current", "")
	w.Delete(deployment("a"))
	w.AwaitField(deployment("a"), appImage, "app:1")
	w.expect("the history", w.History("a"), "1:superseded 2:deployed")
}

// Each write of the ledger, of a chart and of the Fleet's status takes effect unseen or fails, in turn, and one shard is killed after each wave.
func TestShardsAgreeWhateverFails(t *testing.T) {
	w := newSpace(t)
	old, next := w.appChart("1.0.0", "1", nil), w.appChart("1.1.0", "2", nil)
	watchOf := func(shard, chart string) string {
		return watch("Widget", chart, canaryFirst("maxInFlight: 1, soak: 1h"), "selector: {matchLabels: {shard: "+shard+"}}")
	}
	first, second := w.StartOperator(w.inOwnNamespace(watchOf("one", old))), w.StartOperator(w.inOwnNamespace(watchOf("two", old)))
	for name, labels := range map[string]string{"canary": "shard: two, wave: canary", "a": "shard: one", "b": "shard: two", "c": "shard: one"} {
		w.AwaitReason(w.put("{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: "+name+", labels: {"+labels+"}}}"), status.Healthy)
	}
	var writes atomic.Int32
	for _, shard := range []*harness.Operator{first, second} {
		shard.Inject(func(r harness.Request) harness.Fault {
			if !r.IsWrite() || !strings.Contains(r.Path, "/secrets/helm-operator.") && !strings.Contains(r.Path, "/fleets") {
				return harness.NoFault
			}
			return []harness.Fault{harness.NoFault, harness.FailAfter, harness.NoFault, harness.NoFault, harness.FailBefore}[writes.Add(1)%5]
		})
	}

	// Only the first shard gets the new image. The second takes the chart from the store, and does not turn it back when it restarts.
	first.Config.Watches = watchOf("one", next)
	first.Restart()
	found := w.awaitFleet(fleetv1.Rolling, "soaking in wave canaries")
	w.expect("the second wave", found.Waves[1], fleetv1.WaveStatus{Name: "rest", Total: 3})
	w.expectVersions("canary=1.1.0 a=1.0.0 b=1.0.0 c=1.0.0")
	second.Restart()
	w.Patch(widgets, `{"spec":{"soak":"0s"}}`)
	w.Eventually(func() error {
		found, _ = w.fleetStatus()
		return harness.Expect("whether the second wave has begun", found.Waves[1].Updated > 0, true)
	})
	first.Restart()
	w.awaitFleet(fleetv1.Current, "1.1.0")
	for _, name := range []string{"canary", "a", "b", "c"} {
		w.expect("the successful deploys of "+name, strings.Count(w.History(name), "superseded"), 1)
		w.expectVersions(name + "=1.1.0")
	}
}

func TestAFleetWithoutRights(t *testing.T) {
	w := newSpace(t)
	const releases = `{apiGroups: ["", apps, autoscaling, test.example.com], resources: ["*"], verbs: ["*"]}`
	user := w.userWith("["+releases+"]", w.Space)
	serve := func(namespace, version, key string) {
		w.operator.Config = harness.Config{User: user, Watches: watch("Widget", w.appChart(version, version, nil), key), Env: []string{"POD_NAMESPACE=" + namespace}}
		w.operator.Restart()
	}
	const manual = "fleet: {approval: Manual}"
	w.operator = w.StartOperator(harness.Config{User: user, Watches: watch("Widget", w.appChart("1.0.0", "1", nil))})
	w.deployAll("a")

	// With no right at all in its namespace, it has no Fleet.
	serve("default", "1.1.0", manual)
	w.AwaitField(widget("a"), "status.chart.version", "1.1.0")
	w.AwaitReason(widget("a"), status.Healthy)

	// One that it has seen is not replaced by the watch's default when it no longer may.
	admin := w.StartOperator(w.inOwnNamespace(watch("Other", rawChart())))
	w.operator.Kill()
	admin.Rewrite(watch("Widget", w.appChart("1.1.0", "1.1.0", nil), manual))
	w.awaitFleet(fleetv1.Current, "1.1.0")
	admin.Kill()
	serve(w.Namespace, "1.2.0", "fleet: {}")
	w.awaitKeptCharts(2)
	w.upgrade(widget("a"), values{"replicas": 2})
	w.expectVersions("a=1.1.0")
}
