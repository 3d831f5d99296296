package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// fiveObjects has no workload, whose pods would make the number of status writes a matter of timing.
const fiveObjects = `{{ range $i := until 5 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $.Release.Name }}-{{ $i }}}
data: {value: {{ lt $i 2 | ternary $.Values.value "fixed" }}}
{{ end }}`

// startCounted starts an operator whose every request is this test's doing. It
// may not watch CRDs, or each one that another test adds would make it look at discovery.
func (w *world) startCounted(kind string, args ...string) {
	w.T.Helper()
	user := w.userWith(`[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`, w.Space)
	w.operator = w.StartOperator(harness.Config{Watches: watch(kind, rawChart()), Args: args, User: user})
}

func TestRequestsOfAnInstallAndAnUpgrade(t *testing.T) {
	w := newSpace(t)
	w.startCounted("Widget")
	// The first release opens the watches that all later ones share.
	w.operator.Pass(w.deploy("first", values{"value": "a"}, fiveObjects))
	w.AwaitEvents("Installed", 1)
	w.operator.TakeRequests()

	var ref harness.Ref
	// Five looks for conflicts, the finalizer, the record twice, five objects, status and an event.
	w.expectDeployToTake(15, func(try int) {
		ref = w.deploy(fmt.Sprint("app", try), values{"value": "a"}, fiveObjects)
		w.AwaitEvents("Installed", 1+try)
		w.operator.Pass(ref)
	})
	// The old record once, the new one twice, two objects tried and patched, status and an event.
	w.expectDeployToTake(9, func(try int) {
		w.change(ref, values{"value": fmt.Sprint("b", try)})
		w.AwaitReason(ref, status.Healthy)
		w.AwaitEvents("Upgraded", try)
		w.operator.Pass(ref)
	})
}

// isOfNames tells the watch that a burst of installs opens for each kind.
func isOfNames(r harness.Request) bool {
	return strings.Contains(r.Query.Get("labelSelector"), "chart!=")
}

func TestInstallsInABurstLookForConflictsWithoutRequests(t *testing.T) {
	w := newSpace(t)
	w.startCounted("Widget")
	w.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken-4}}")
	w.deploy("large", values{"value": "a"}, strings.Replace(fiveObjects, "until 5", "until 40", 1))
	w.expect("the watches of names for one large install", count(w.operator.TakeRequests(), isOfNames), 0)
	installs := 1
	install := func() []harness.Request {
		installs++
		ref := w.deploy(fmt.Sprint("app", installs), values{"value": "a"}, fiveObjects)
		w.operator.Pass(ref)
		// Whether an install of a burst has an event depends on the burst's pace.
		return slices.DeleteFunc(w.operator.TakeRequests(), func(r harness.Request) bool { return strings.Contains(r.Path, "/events") })
	}
	// A burst begins only after some installs, and on a busy machine it may end between two.
	w.Eventually(func() error { return harness.Expect("the requests of an install", len(install()), 9) })
	inBurst := w.operator.OpenWatches()

	// One name is of an object without the chart's label, and one of another release's.
	w.AwaitReason(w.create("taken", values{"value": "a"}, fiveObjects), status.NameConflict, "ConfigMap taken-4")
	w.AwaitReason(w.create("rival", values{"value": "a"}, fiveObjects, "{apiVersion: v1, kind: ConfigMap, metadata: {name: large-0}}"), status.NameConflict, "Widget large")
	for _, name := range []string{"taken", "rival"} {
		w.expect("the history of "+name, w.History(name), "")
		w.expectField(configMap(name+"-0"), "metadata.name", "")
		w.Delete(widget(name))
	}
	// The conflicts have opened a watch of their own, which stays.
	w.Eventually(func() error { return harness.Expect("the open watches", w.operator.OpenWatches(), inBurst) })
}

// expectDeployToTake counts the requests of a deploy whose render was quick. One that takes over a second, as it may
// on a busy machine, first says in status that it is under way. That is another case, so the deploy is made again.
func (w world) expectDeployToTake(want int, deploy func(try int)) {
	w.T.Helper()
	var requests []harness.Request
	try := 0
	w.Eventually(func() error {
		try++
		deploy(try)
		requests = w.operator.TakeRequests()
		return harness.Expect("whether the render was slow", strings.HasSuffix(requests[0].Path, "/status"), false)
	})
	w.expect(fmt.Sprint("the number of requests in ", requests), len(requests), want)
}

// The record may have lost its owner in a deletion with --cascade=orphan, which a mirror that is behind would not show.
func TestUninstallReadsTheRecordBeforeItDeletes(t *testing.T) {
	w := newWorld(t)
	ref := w.deploy("app", nil, configMapTemplate)
	w.operator.TakeRequests()
	w.Delete(ref)
	w.AwaitGone(ref)
	requests := w.operator.TakeRequests()
	read, deleted := slices.IndexFunc(requests, isRecordRead), slices.IndexFunc(requests, func(r harness.Request) bool { return r.Method == http.MethodDelete })
	w.expect(fmt.Sprint("whether the read is first in ", requests), 0 <= read && read < deleted, true)
}

func TestIdlePassMakesNoRequestAndRendersNothing(t *testing.T) {
	w := newSpace(t)
	w.startCounted("Widget", "--reconcile-period=1ms")
	// Each render of this template reads the ConfigMap "probe", and so can be counted.
	ref := w.deploy("app", nil, `{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "probe" }}`+configMapTemplate, deploymentTemplate)
	w.AwaitEvents("Installed", 1)
	w.operator.Pass(ref)
	isRender := func(r harness.Request) bool { return strings.HasSuffix(r.Path, "/configmaps/probe") }
	w.expect("the renders of the install", count(w.operator.TakeRequests(), isRender), 1)

	for range 5 {
		w.operator.Pass(ref)
	}
	requests := w.operator.TakeRequests()
	w.expect("the renders while idle", count(requests, isRender), 0)
	w.expectNone("requests while idle", requests)
}

func TestRestartReadsAllReleasesAtOnceAndWritesNothing(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{})
	const apps = 4
	w.Apply("{apiVersion: v1, kind: Secret, metadata: {name: config}, stringData: {a: b}}")
	for i := range apps {
		w.Apply(fmt.Sprintf(`{apiVersion: myapp.example.com/v1, kind: WebApp, metadata: {name: app%d},
  spec: {image: "app:1", replicas: 2, envFrom: [{secretRef: {name: config}}], resources: {limits: {cpu: 1000m}}}}`, i))
	}
	for i := range apps {
		w.AwaitReason(webApp(fmt.Sprint("app", i)), status.Healthy)
	}
	w.operator.Kill()
	w.operator.TakeRequests()
	w.operator.Start()
	w.operator.AwaitIdle(apps)

	requests := w.operator.TakeRequests()
	w.expect("the number of writes", count(requests, harness.Request.IsWrite), 0)
	ofOneObject := slices.DeleteFunc(requests, func(r harness.Request) bool {
		return !strings.Contains(r.Path, w.Namespace) || r.Watch || r.Query.Has("limit")
	})
	w.expectNone("reads of one object", ofOneObject)
}

// isPreload tells the lists that read the deployed records after a start.
func isPreload(r harness.Request) bool {
	return strings.Contains(r.Query.Get("labelSelector"), "status=deployed")
}

func TestRecordsAreReadInPagesAfterAStart(t *testing.T) {
	w := newWorld(t)
	const apps = 20
	for i := range apps {
		w.create(fmt.Sprint("app", i), values{"value": "a"}, configMapTemplate)
	}
	for i := range apps {
		w.AwaitReason(widget(fmt.Sprint("app", i)), status.Healthy)
	}
	// What has drifted meanwhile shows that each release is checked, whatever becomes of the pages.
	for _, c := range []struct {
		name         string
		fails        func(harness.Request) bool
		pages, reads int
	}{
		{"with no trouble", func(harness.Request) bool { return false }, 2, 0},
		{"if the second page fails", func(r harness.Request) bool { return isPreload(r) && r.Query.Has("continue") }, 2, apps - 16},
	} {
		w.operator.Kill()
		w.Patch(configMap("app9"), `{"data":{"value":"drifted"}}`)
		w.operator.FailWhen(c.fails)
		w.operator.TakeRequests()
		w.operator.Start()
		w.AwaitField(configMap("app9"), "data.value", "a")
		w.operator.AwaitIdle(apps)
		requests := w.operator.TakeRequests()
		w.expect("the pages "+c.name, count(requests, isPreload), c.pages)
		w.expect("the records read by name "+c.name, count(requests, isRecordRead), c.reads)
	}

	w.operator.Kill()
	reached, resume := make(chan struct{}, 2), make(chan struct{})
	defer close(resume)
	w.operator.Inject(func(r harness.Request) harness.Fault {
		if isPreload(r) {
			reached <- struct{}{}
			<-resume
		}
		return harness.NoFault
	})
	w.operator.Start()
	<-reached
	w.change(widget("app3"), values{"value": "urgent"})
	w.AwaitField(configMap("app3"), "data.value", "urgent")
	w.expect("whether it gave up on the page first", w.operator.Metric("controller_runtime_reconcile_total") >= apps, false)
}

func isRecordRead(r harness.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.Path, "sh.helm.release")
}

func TestUnrelatedSecretsAreNeverFetched(t *testing.T) {
	w := newWorld(t)
	w.deploy("app", nil, `{{ $_ := lookup "v1" "Secret" .Release.Namespace "wanted" }}
apiVersion: v1
kind: Secret
metadata: {name: own}`)
	streams := sets.New[string]()
	for _, r := range w.operator.TakeRequests() {
		if r.Method != http.MethodGet || !strings.HasSuffix(r.Path, "/secrets") {
			continue
		}
		streams.Insert(r.Query.Get("labelSelector"))
		if !strings.Contains(r.Accept, "PartialObjectMetadata") && r.Query.Get("labelSelector") != "helm.sdk.operatorframework.io/chart=raw" {
			t.Errorf("%s?%s fetches the data of Secrets that are not the chart's", r, r.Query.Encode())
		}
	}
	w.expect("the streams of records, children and lookups", len(streams), 3)
}

func TestEditGoesAheadOfTheBacklog(t *testing.T) {
	t.Parallel()
	t.Run("of checks after a restart", func(t *testing.T) { newSpace(t).editInBacklog(rawChart(), "1:deployed") })
	t.Run("of upgrades to a new chart", func(t *testing.T) {
		w := newSpace(t)
		w.editInBacklog(w.WriteFiles(map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: raw, version: 9.0.0}", "templates/objects.yaml": "{{ tpl .Values.template . }}",
		}), "1:superseded 2:deployed")
	})
}

// editInBacklog restarts the operator with a chart, which leaves the releases that are not edited with this history.
func (w world) editInBacklog(chart, history string) {
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart()), Args: []string{"--max-concurrent-reconciles=1"}})
	const backlog = 20
	for i := range backlog {
		w.create(fmt.Sprint("app", i), nil, configMapTemplate)
	}
	for i := range backlog {
		w.AwaitReason(widget(fmt.Sprint("app", i)), status.Healthy)
	}
	w.operator.Kill()

	// With no list of the records, the one worker is held in its first read of one, so the backlog stands still.
	held, resume := make(chan string, 4*backlog), make(chan struct{})
	w.operator.Inject(func(r harness.Request) harness.Fault {
		if isPreload(r) {
			return harness.FailBefore
		}
		if isRecordRead(r) {
			held <- r.Path
			select {
			case <-resume:
			case <-w.T.Context().Done():
			}
		}
		return harness.NoFault
	})
	w.operator.Config.Watches = watch("Widget", chart)
	w.operator.Start()
	first, edited := <-held, "app7"
	if strings.Contains(first, ".app7.") {
		edited = "app8"
	}
	w.change(widget(edited), values{"value": "urgent"})
	w.expectContains("the next record read", <-held, "."+edited+".")
	close(resume)
	w.AwaitField(configMap(edited), "data.value", "urgent")
	w.AwaitHistory("app0", history)
}

func count(requests []harness.Request, match func(harness.Request) bool) int {
	return len(slices.DeleteFunc(slices.Clone(requests), func(r harness.Request) bool { return !match(r) }))
}
