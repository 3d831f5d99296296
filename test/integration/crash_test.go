package integration

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// versioned has an object that changes, one that each value replaces, and one beyond the garbage collector.
var versioned = []string{
	configMapTemplate,
	strings.Replace(configMapTemplate, "{{ .Release.Name }}", "{{ .Release.Name }}-{{ .Values.value }}", 1),
	clusterRoleTemplate,
}

// story is one action, with the states before and after it.
type story struct {
	before, start, after func(w world, ref harness.Ref)
	// end is the reason of Ready afterwards, or empty if the resource is gone.
	end status.Reason
}

func (w world) awaitOnlyVersion(ref harness.Ref, value string, reason status.Reason) {
	w.T.Helper()
	w.AwaitReason(ref, reason)
	w.AwaitField(configMap(ref.Name), "data.value", value)
	w.AwaitField(configMap(ref.Name+"-"+value), "data.value", value)
	w.uid(clusterRole(w.Namespace + "-" + ref.Name))
	w.Eventually(func() error {
		history := w.History(ref.Name)
		isSettled := strings.HasSuffix(history, ":deployed") && strings.Count(history, "deployed") == 1 && !strings.Contains(history, "pending")
		return harness.Expect("whether the history "+history+" is settled", isSettled, true)
	})
}

var stories = map[string]story{
	"install": {
		end:    status.Healthy,
		before: func(world, harness.Ref) {},
		start: func(w world, ref harness.Ref) {
			w.create(ref.Name, values{"value": "one"}, append([]string{hookTemplate("pre-install")}, versioned...)...)
		},
		after: func(w world, ref harness.Ref) { w.awaitOnlyVersion(ref, "one", status.Healthy) },
	},
	"upgrade": {
		end: status.Healthy,
		before: func(w world, ref harness.Ref) {
			w.deploy(ref.Name, values{"value": "one"}, append([]string{hookTemplate("pre-upgrade")}, versioned...)...)
		},
		start: func(w world, ref harness.Ref) { w.change(ref, values{"value": "two"}) },
		after: func(w world, ref harness.Ref) {
			w.awaitOnlyVersion(ref, "two", status.Healthy)
			w.AwaitGone(configMap(ref.Name + "-one"))
		},
	},
	"rollback": {
		end: status.RolledBack,
		before: func(w world, ref harness.Ref) {
			w.deploy(ref.Name, values{"value": "one"}, append([]string{deploymentTemplate}, versioned...)...)
			w.change(ref, values{"value": "two", "image": "manual"})
			w.AwaitReason(ref, status.Progressing, "Deployment")
		},
		start: func(w world, ref harness.Ref) { w.Annotate(ref, annotation.ProgressDeadline, "1ms") },
		after: func(w world, ref harness.Ref) {
			w.awaitOnlyVersion(ref, "one", status.RolledBack)
			w.AwaitField(deployment(ref.Name), "spec.template.spec.containers.0.image", "app:1")
			w.AwaitGone(configMap(ref.Name + "-two"))
			// The first revision, the bad one and the rollback. Any others were interrupted.
			history := w.History(ref.Name)
			w.expect("the completed revisions in "+history, len(strings.Fields(history))-strings.Count(history, "failed"), 3)
		},
	},
	"uninstall": {
		before: func(w world, ref harness.Ref) {
			w.deploy(ref.Name, values{"value": "one"}, append([]string{hookTemplate("pre-delete")}, versioned...)...)
		},
		start: func(w world, ref harness.Ref) { w.Delete(ref) },
		after: func(w world, ref harness.Ref) {
			w.AwaitGone(ref, configMap(ref.Name), configMap(ref.Name+"-one"), clusterRole(w.Namespace+"-"+ref.Name), record(ref.Name, 1))
		},
	},
}

// breaker fails the nth write. As a crash it also fails all that follow, so that nothing can be tidied up.
type breaker struct {
	fault harness.Fault
	crash bool

	mu     sync.Mutex
	left   int
	broken bool
}

func (b *breaker) judge(r harness.Request) harness.Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case !r.IsWrite() || strings.Contains(r.Path, "/events"):
	case b.broken && b.crash:
		return harness.FailBefore
	case b.left == 1:
		b.left, b.broken = 0, true
		return b.fault
	case b.left > 1:
		b.left--
	}
	return harness.NoFault
}

func (b *breaker) hasBroken() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.broken
}

// A crash just before one write is a crash just after the one before, so one kind of crash covers both.
func TestEveryWriteMayFail(t *testing.T) {
	t.Parallel()
	for name, s := range stories {
		for way, template := range map[string]*breaker{
			"error before": {fault: harness.FailBefore}, "error after": {fault: harness.FailAfter}, "crash": {fault: harness.FailBefore, crash: true},
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				w := newWorld(t)
				for n := 1; s.play(w, widget(fmt.Sprint("app", n)), &breaker{fault: template.fault, crash: template.crash, left: n}); n++ {
					t.Logf("survived a fault in write %d", n)
				}
			})
		}
	}
}

// play reports whether the action had as many writes as the breaker waits for.
func (s story) play(w world, ref harness.Ref, b *breaker) bool {
	s.before(w, ref)
	w.operator.AwaitIdle(0)
	first := b.left == 1
	jobs := map[string]bool{}
	stop := w.watchJobs(ref.Name+"-hook", jobs)
	w.operator.Inject(b.judge)
	s.start(w, ref)
	if b.crash {
		w.Eventually(func() error {
			return harness.Expect("whether it broke or ended", b.hasBroken() || s.hasEnded(w, ref), true)
		})
		if b.hasBroken() {
			w.operator.Kill()
			w.operator.Inject(nil)
			w.operator.Start()
		}
		w.operator.Inject(nil)
	}
	s.after(w, ref)
	w.operator.AwaitIdle(0)
	w.operator.Inject(nil)
	stop()
	if len(jobs) > 1 {
		w.T.Errorf("the hook of %s ran %d times", ref.Name, len(jobs))
	}
	if first && !b.hasBroken() {
		w.T.Error("the action made no write")
	}
	return b.hasBroken()
}

func (s story) hasEnded(w world, ref harness.Ref) bool {
	if s.end == "" {
		return w.Get(ref) == nil
	}
	found, current := w.Status(ref)
	return current && found.Ready().Reason == string(s.end)
}

// watchJobs collects the UID of each Job of this name, until stop returns.
func (w world) watchJobs(name string, uids map[string]bool) (stop func()) {
	events, err := w.Client.Watch(w.T.Context(), &batchv1.JobList{}, client.InNamespace(w.Namespace), client.MatchingFields{"metadata.name": name})
	w.Must(err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for event := range events.ResultChan() {
			if job, ok := event.Object.(*batchv1.Job); ok {
				uids[string(job.UID)] = true
			}
		}
	}()
	return func() {
		events.Stop()
		<-done
	}
}

func TestStormOfKillsConverges(t *testing.T) {
	const resources, rounds, seed = 50, 6, 1
	// This one restarts its API server, and wants no garbage collector to hide a leftover.
	w := newPrivateSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart())})

	random := rand.New(rand.NewPCG(seed, seed))
	want := map[string]string{}
	for i := range resources {
		name := fmt.Sprint("app", i)
		w.create(name, values{"value": "r"}, versioned...)
		want[name] = "r"
	}
	for round := range rounds {
		// Each process gets a few writes in, and is killed with many more under way.
		b := &breaker{fault: harness.FailAfter, crash: true, left: 20 + random.IntN(60)}
		w.operator.Inject(b.judge)
		for _, i := range random.Perm(resources)[:resources*3/4] {
			w.churn(fmt.Sprint("app", i), fmt.Sprint("r", round), random.IntN(20) == 0, want)
		}
		w.Eventually(func() error { return harness.Expect("whether the round has had its writes", b.hasBroken(), true) })
		w.operator.Kill()
		w.operator.Inject(nil)
		w.operator.Start()
		if round == rounds/2 {
			w.Must(w.RestartAPIServer(t.Context()))
			w.Eventually(func() error {
				return w.Client.Get(t.Context(), client.ObjectKey{Name: w.Namespace}, &corev1.Namespace{})
			})
		}
	}
	for name, value := range want {
		w.awaitOnlyVersion(widget(name), value, status.Healthy)
	}
	w.Eventually(func() error { return w.onlyObjectsOf(want) })
}

func (w world) churn(name, value string, remove bool, want map[string]string) {
	switch _, exists := want[name]; {
	case exists && remove:
		// The precondition keeps the delete from overtaking the finalizer, which only a live operator makes up for.
		w.Eventually(func() error {
			resource := w.Get(widget(name))
			return w.Client.Delete(w.T.Context(), resource, client.Preconditions{ResourceVersion: new(resource.GetResourceVersion())})
		})
		delete(want, name)
	case exists:
		w.change(widget(name), values{"value": value})
		want[name] = value
	}
}

func (w world) onlyObjectsOf(want map[string]string) error {
	var (
		configMaps corev1.ConfigMapList
		roles      rbacv1.ClusterRoleList
		records    corev1.SecretList
	)
	ofChart := client.HasLabels{annotation.ChartLabel}
	w.Must(w.Client.List(w.T.Context(), &configMaps, ofChart))
	w.Must(w.Client.List(w.T.Context(), &roles, ofChart))
	w.Must(w.Client.List(w.T.Context(), &records, client.MatchingLabels{"owner": "helm"}))
	for _, found := range configMaps.Items {
		release, _, _ := strings.Cut(found.Name, "-")
		if value, wanted := want[release]; !wanted || found.Data["value"] != value {
			return fmt.Errorf("ConfigMap %s is left over; the history is %q", found.Name, w.History(release))
		}
	}
	for _, record := range records.Items {
		if _, wanted := want[record.Labels["name"]]; !wanted {
			return fmt.Errorf("%s is left over", record.Name)
		}
	}
	return errors.Join(harness.Expect("the ConfigMaps", len(configMaps.Items), 2*len(want)), harness.Expect("the ClusterRoles", len(roles.Items), len(want)))
}
