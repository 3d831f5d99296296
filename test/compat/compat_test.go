// Package compat swaps the SDK's own helm-operator for ours, and back, under running releases.
package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/harness"
)

var env harness.Env

func TestMain(m *testing.M) { os.Exit(harness.Main(m, &env)) }

// project is an operator built on the SDK, with one resource.
type project struct {
	*harness.Space
	operator *harness.Operator
	resource harness.Ref
	children []harness.Ref
	// hook is the end of the path of one that outlives the release, as with Helm. The takeover removes the SDK's owner reference from it.
	hook string
	// change edits the spec, and waits until a child shows it.
	change func(n int)
}

// fingerprint is the resource version of each child, and the UID of each pod.
func (p project) fingerprint() map[string]string {
	found := map[string]string{}
	for _, child := range p.children {
		found[child.Kind+" "+child.Name] = p.Field(child, "metadata.resourceVersion")
	}
	var pods corev1.PodList
	p.Must(p.Client.List(p.T.Context(), &pods, client.InNamespace(p.Namespace)))
	for _, pod := range pods.Items {
		found["Pod "+pod.Name] = string(pod.UID)
	}
	return found
}

// swap replaces the binary and nothing else, and checks that no revision is made and no child touched.
func (p project) swap(toStock bool, revision int) {
	p.T.Helper()
	p.operator.Kill()
	p.operator.TakeRequests()
	before := p.fingerprint()
	p.operator.Config.Stock = toStock
	p.operator.Start()
	p.operator.AwaitIdle(1)
	if !toStock {
		p.AwaitReason(p.resource, status.Healthy)
	}
	if history := p.History(p.resource.Name); !strings.HasSuffix(history, fmt.Sprintf("%d:deployed", revision)) {
		p.T.Errorf("the history is %q after a swap, want it to end at revision %d", history, revision)
	}
	if diff := cmp.Diff(before, p.fingerprint()); diff != "" || slices.Contains(slices.Collect(maps.Values(before)), "") {
		p.T.Errorf("children are missing or were touched: %v\n%s", before, diff)
	}
	for _, write := range p.operator.TakeWrites() {
		isOfResource := strings.Contains(write.Path, p.resource.APIVersion)
		if !toStock && !isOfResource && !strings.Contains(write.Path, "sh.helm.release") && !strings.HasSuffix(write.Path, p.hook) {
			p.T.Errorf("the takeover made the request %s", write)
		}
	}
}

func (p project) expectDeployed(reason string) {
	p.T.Helper()
	p.Eventually(func() error {
		found, _ := p.Status(p.resource)
		deployed := meta.FindStatusCondition(found.Conditions, status.ConditionDeployed)
		if deployed == nil || deployed.Reason != reason || !meta.IsStatusConditionTrue(found.Conditions, status.ConditionInitialized) ||
			found.DeployedRelease == nil || found.DeployedRelease.Name != p.resource.Name || found.DeployedRelease.Manifest == "" {
			return fmt.Errorf("the status is %+v, want it deployed with %s", found, reason)
		}
		return nil
	})
}

// thereAndBack starts with a release that the stock binary has installed. Settled waits for its children to hold still.
func (p project) thereAndBack(settled func()) {
	p.expectDeployed("InstallSuccessful")
	settled()
	p.swap(false, 1)
	p.expectDeployed("InstallSuccessful")
	p.change(1)
	p.AwaitReason(p.resource, status.Healthy)
	p.expectDeployed("UpgradeSuccessful")

	settled()
	p.swap(true, 2)
	p.change(2)
	p.AwaitHistory(p.resource.Name, "3:deployed")
	settled()
	p.swap(false, 3)
	p.Delete(p.resource)
	p.AwaitGone(p.resource)
}

func sdkFolder(t *testing.T) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "-C", filepath.Join(cluster.Root(), "hack/tools/sdk"),
		"mod", "download", "-json", "github.com/operator-framework/operator-sdk").Output()
	var module struct{ Dir string }
	if err := errors.Join(err, json.Unmarshal(out, &module)); err != nil {
		t.Fatalf("download the SDK's module: %v: %s", err, out)
	}
	return module.Dir
}

// The sample runs from its own folder, unchanged, under its own role.
func TestMemcachedSample(t *testing.T) {
	t.Parallel()
	s, dir := env.NewSpace(t), filepath.Join(sdkFolder(t), "testdata/helm/memcached-operator")
	read := func(path string) string {
		text, err := os.ReadFile(filepath.Join(dir, path))
		s.Must(err)
		return string(text)
	}
	s.Apply(read("config/crd/bases/cache.example.com_memcacheds.yaml"))
	s.Apply(read("config/rbac/role.yaml"))
	s.Run("kubectl", "create", "clusterrolebinding", "memcached", "--clusterrole=manager-role", "--user=memcached")
	user, _, err := s.AddUser("memcached")
	s.Must(err)
	s.Apply(read("config/samples/cache_v1alpha1_memcached.yaml"))

	const name = "memcached-sample"
	set := harness.Ref{APIVersion: "apps/v1", Kind: "StatefulSet", Name: name}
	budget := harness.Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Name: name}
	p := project{
		Space:    s,
		operator: s.StartOperator(harness.Config{Stock: true, Dir: dir, User: user, Env: []string{"WATCH_NAMESPACE="}}),
		resource: harness.Ref{APIVersion: "cache.example.com/v1alpha1", Kind: "Memcached", Name: name},
		children: []harness.Ref{set, {APIVersion: "v1", Kind: "Service", Name: name}},
		hook:     "/poddisruptionbudgets/" + name,
	}
	replicas := "3"
	p.change = func(n int) {
		replicas = fmt.Sprint(3 + n)
		s.Patch(p.resource, `{"spec":{"replicaCount":`+replicas+`}}`)
		s.AwaitField(set, "spec.replicas", replicas)
	}
	p.thereAndBack(func() {
		s.AwaitField(set, "status.availableReplicas", replicas)
		s.AwaitField(budget, "status.currentHealthy", replicas)
	})
	s.AwaitGone(p.children...)
	// The role allows no watch of CRDs or autoscalers. Each of our two processes says so once at most.
	if log := p.operator.Log(); strings.Count(log, "Cannot watch CRDs") != 2 || strings.Count(log, "Cannot watch a kind") != 1 || strings.Contains(log, "Failed to watch") {
		t.Errorf("the additions did not step back with one message each:\n%s", log)
	}
}

func TestChartWithEveryKindOfOwnership(t *testing.T) {
	t.Parallel()
	s := env.NewSpace(t)
	elsewhere := env.NewSpace(t)
	dir, err := filepath.Abs("testdata")
	s.Must(err)
	s.Apply(s.ReadFile("test/compat/testdata/crd.yaml"))
	s.Apply("{apiVersion: test.example.com/v1, kind: Legacy, metadata: {name: app}, spec: {value: v0, elsewhere: " + elsewhere.Namespace + "}}")

	named := func(kind, name string) harness.Ref { return harness.Ref{APIVersion: "v1", Kind: kind, Name: name} }
	workload, kept := harness.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"}, named("ConfigMap", "kept")
	role := harness.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: s.Namespace}
	p := project{
		Space: s,
		operator: s.StartOperator(harness.Config{Stock: true, Dir: dir, Env: []string{"WATCH_NAMESPACE=", "TAG=007"}, Args: []string{
			"--watches-file=./watches.yaml", "--reconcile-period=1h", "--max-concurrent-reconciles=2", "--suppress-override-values",
			"--enable-http2", "--zap-devel", "--zap-encoder=json", "--zap-log-level=info", "--zap-stacktrace-level=panic", "--zap-time-encoding=iso8601",
		}}),
		resource: harness.Ref{APIVersion: "test.example.com/v1", Kind: "Legacy", Name: "app"},
		children: []harness.Ref{workload, kept, role, named("Secret", "app"), named("ConfigMap", "app")},
		hook:     "/configmaps/hook",
	}
	p.change = func(n int) {
		s.Patch(p.resource, fmt.Sprintf(`{"spec":{"value":"v%d"}}`, n))
		s.AwaitField(named("ConfigMap", "app"), "data.value", fmt.Sprint("v", n))
		s.AwaitField(workload, "spec.template.spec.containers.0.image", "app:007")
		if !p.operator.Config.Stock {
			p.expectTheSDKsSignals()
		}
	}
	p.thereAndBack(func() { s.AwaitField(workload, "status.conditions.1.reason", "NewReplicaSetAvailable") })
	s.AwaitGone(workload, role, named("Secret", "app"))
	elsewhere.AwaitGone(named("ConfigMap", "away"))
	s.AwaitField(kept, "metadata.name", "kept")
}

func (p project) expectTheSDKsSignals() {
	p.T.Helper()
	page := p.operator.Metrics()
	for _, series := range []string{
		"helm_operator_build_info{commit=",
		`resource_created_at_seconds{group="test.example.com",kind="Legacy",name="app",namespace="` + p.Namespace + `",version="v1"}`,
		`controller_runtime_reconcile_total{controller="legacy-controller"`,
	} {
		if !strings.Contains(page, series) {
			p.T.Errorf("the metrics lack %s", series)
		}
	}
	p.Eventually(func() error {
		return harness.Expect("the events", strings.Join(p.Events("OverrideValuesInUse"), "\n"), `Chart value "image.tag" is set to "****" by the operator's watches.yaml`)
	})
	for _, entry := range p.Get(p.children[len(p.children)-1]).GetManagedFields() {
		p.Must(harness.Expect("the field manager", strings.TrimPrefix(entry.Manager, "stock-"), "helm-operator"))
	}
}
