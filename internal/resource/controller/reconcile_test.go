package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	eventrecord "k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/chart"
	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/sandbox"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/queue"
	"example.com/webapp-operator/test/cluster"
)

var (
	things      = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "things"}
	deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
)

const deploymentTemplate = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: {{ .Values.image }}}]}}}}
{{ range until (int .Values.configMaps) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: map-{{ . }}}}
{{ end }}`

// story makes the passes over one resource itself, on a clock of its own, and plays every other part.
type story struct {
	*testing.T
	reconciler *Reconciler
	clock      *clocktesting.FakeClock
	key        types.NamespacedName
	// lose, if set, takes something from the reconciler's memory before each pass.
	lose func(*story)
	// told has a line for each pass: the steps that it took, and the reason of Ready afterwards.
	told []string
	// wakeAt is when the last pass asked for another.
	wakeAt time.Time
}

func (s *story) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *story) until(done func() bool) {
	s.Helper()
	s.must(wait.PollUntilContextTimeout(s.Context(), time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return done(), nil }))
}

func (s *story) api(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return s.reconciler.Source.Dynamic.Resource(resource).Namespace(s.key.Namespace)
}

// patch returns once the mirror shows the change.
func (s *story) patch(resource schema.GroupVersionResource, patch string, subresources ...string) {
	s.Helper()
	patched, err := s.api(resource).Patch(s.Context(), s.key.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "person"}, subresources...)
	s.must(err)
	s.until(func() bool { return s.mirrored(resource).ResourceVersion == patched.GetResourceVersion() })
}

func (s *story) mirrored(resource schema.GroupVersionResource) *mirror.Object {
	live, _ := s.reconciler.resources.get(s.key)
	if resource == deployments {
		live, _ = s.reconciler.children.Mirrored(manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: s.key.Namespace, Name: s.key.Name})
	}
	return live
}

func (s *story) setReadyPods(count int) {
	s.patch(deployments, fmt.Sprintf(`{"status":{"observedGeneration":%d,"replicas":1,"updatedReplicas":1,"readyReplicas":%d,"availableReplicas":%[2]d,
		"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}}`, s.mirrored(deployments).Generation, count), "status")
}

func (s *story) pass(name string) {
	s.Helper()
	if s.lose != nil {
		s.lose(s)
	}
	var line []string
	log := funcr.NewJSON(func(entry string) {
		if gjson.Get(entry, "msg").Str == "Taking a step" {
			line = append(line, gjson.Get(entry, "step").Str)
		}
	}, funcr.Options{Verbosity: 1})
	var err error
	s.wakeAt, err = s.reconciler.pacedPass(logr.NewContext(s.Context(), log), s.key)
	s.must(err)
	if resource := s.mirrored(things); resource != nil {
		line = append(line, parseStatus(statusJSON(resource)).Ready().Reason)
	}
	s.told = append(s.told, name+": "+strings.Join(line, ", "))
}

func (s *story) tell() {
	annotate := func(name, value string) {
		s.patch(things, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, name, value))
	}
	s.pass("created")
	s.setReadyPods(1)
	s.pass("rolled out")
	s.patch(deployments, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"by-hand"}]}}}}`)
	s.pass("drifted")
	s.setReadyPods(1)
	s.pass("rolled out again")

	s.patch(things, `{"spec":{"image":"bad"}}`)
	s.pass("a bad image")
	s.clock.Step(9 * time.Minute)
	s.pass("before the deadline")
	s.clock.Step(time.Minute)
	s.pass("at the deadline")
	s.clock.Step(24 * time.Hour)
	s.pass("a day later")

	annotate(annotation.Paused, "true")
	annotate(annotation.RetryAt, "now")
	s.pass("a retry while paused")
	annotate(annotation.Paused, "false")
	s.pass("resumed")
	s.setReadyPods(1)
	s.pass("good this time")
	s.clock.Step(time.Hour)
	s.setReadyPods(0)
	s.pass("an outage")
	s.clock.Step(time.Hour)
	s.pass("a long one")

	s.must(s.api(things).Delete(s.Context(), s.key.Name, metav1.DeleteOptions{}))
	s.until(func() bool { return s.mirrored(things).DeletionTimestamp != nil })
	s.pass("deleted")
}

func TestDroppingTheCacheChangesNoDecision(t *testing.T) {
	want := []string{
		"created: deploy, Progressing", "rolled out: Healthy", "drifted: repair, Progressing", "rolled out again: Healthy",
		"a bad image: deploy, Progressing", "before the deadline: Progressing", "at the deadline: rollback, RolledBack", "a day later: RolledBack",
		"a retry while paused: Paused", "resumed: deploy, Progressing", "good this time: Healthy",
		"an outage: Progressing", "a long one: ProgressDeadlineExceeded", "deleted: uninstall, remove finalizer",
	}
	config := startServer(t)
	var rests int
	for name, lose := range map[string]func(*story){
		"kept":    nil,
		"dropped": func(s *story) { s.reconciler.forget(s.key) },
		"crowded-out": func(s *story) {
			rests += s.reconciler.resting.recent.Len()
			s.reconciler.resting.recent.Clear()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := &story{T: t, key: types.NamespacedName{Namespace: name, Name: "app"}, lose: lose, clock: clocktesting.NewFakeClock(time.Now())}
			s.start(config)
			s.tell()
			if diff := cmp.Diff(want, s.told); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	if rests == 0 {
		t.Error("the resource never came to rest")
	}
}

func TestPassesOverALargeReleaseAreKeptApart(t *testing.T) {
	s := &story{T: t, key: types.NamespacedName{Namespace: "large", Name: "app"}, clock: clocktesting.NewFakeClock(time.Now())}
	s.start(startServer(t))
	s.patch(things, `{"spec":{"configMaps":99}}`)
	s.pass("created")
	s.setReadyPods(1)
	s.pass("rolled out")
	if wait := s.wakeAt.Sub(s.clock.Now()); wait != 25*time.Millisecond {
		t.Fatalf("the pass that was put off is due in %s, want 25ms", wait)
	}
	s.clock.SetTime(s.wakeAt)
	s.pass("after the gap")
	s.patch(things, `{"spec":{"image":"new"}}`)
	s.pass("an edit within the gap")
	s.must(s.api(things).Delete(s.Context(), s.key.Name, metav1.DeleteOptions{}))
	s.until(func() bool { return s.mirrored(things).DeletionTimestamp != nil })
	s.pass("a deletion within the gap")

	want := []string{
		"created: deploy, Progressing", "rolled out: Progressing", "after the gap: Healthy",
		"an edit within the gap: deploy, Progressing", "a deletion within the gap: uninstall, remove finalizer",
	}
	if diff := cmp.Diff(want, s.told); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func startServer(t *testing.T) *rest.Config {
	t.Helper()
	server, err := cluster.Start(t.Context(), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server.Config
}

// start wires a reconciler whose queue nobody serves, and creates the resource.
func (s *story) start(config *rest.Config) {
	ctx, typed := s.Context(), kubernetes.NewForConfigOrDie(config)
	httpClient, err := rest.HTTPClientFor(config)
	s.must(err)
	clients := Cluster{Core: typed.CoreV1(), Events: &eventrecord.FakeRecorder{}, Clock: s.clock, Renderers: sandbox.NewPool()}
	clients.Source, err = mirror.NewSource(config, httpClient)
	s.must(err)
	clients.CRDs, err = crd.NewInstaller(config, logr.Discard())
	s.must(err)
	_, err = clients.CRDs.Ensure(ctx, crd.Define(crd.Kind{
		Group: things.Group, Version: things.Version, Kind: "Thing", Plural: things.Resource,
		Spec: apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
	}), false)
	s.must(err)
	clients.APIs, err = discovery.New(typed.Discovery())
	s.must(err)
	source, err := chart.LoadFS(fstest.MapFS{
		"app/Chart.yaml": {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")}, "app/templates/app.yaml": {Data: []byte(deploymentTemplate)},
	}, "app")
	s.must(err)

	watch := &watches.Watch{
		GVK: things.GroupVersion().WithKind("Thing"), Chart: source, Selector: labels.Everything(),
		Finalizer: watches.Always, MaxHistory: 10, HookTimeout: time.Hour, ProgressDeadline: 10 * time.Minute, WatchChildren: true, AutoRollback: true, RenderLimits: sandbox.DefaultLimits,
	}
	s.reconciler = New(clients, Options{Namespaces: []string{s.key.Namespace}}, watch, desired.Uniform(watch), logr.Discard())
	turns := queue.New("", 1)
	s.Cleanup(turns.ShutDown)
	s.reconciler.start(ctx, turns)

	_, err = typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.key.Namespace}}, metav1.CreateOptions{})
	s.must(err)
	var thing unstructured.Unstructured
	s.must(json.Unmarshal([]byte(`{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"app"},"spec":{"image":"good"}}`), &thing))
	_, err = s.api(things).Create(ctx, &thing, metav1.CreateOptions{})
	s.must(err)
	s.until(func() bool { return s.mirrored(things) != nil })
}
