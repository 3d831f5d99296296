package manifests

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"example.com/webapp-operator/test/cluster"
)

const account = "system:serviceaccount:webapp-operator-system:webapp-operator"

// unseen holds the rights that are needed though this test's audit log cannot show it.
var unseen = map[string]string{
	"update webapps/finalizers.myapp.example.com": "checked at admission, and never a request of its own",
}

// withheld holds the rights that the generic reconciler tries, and that a WebApp does not need.
var withheld = map[string]string{
	"list persistentvolumeclaims":  "orphaning looks for claims that a chart made, and this one makes none",
	"watch persistentvolumeclaims": "a claim that a canary reads would be mirrored if it could, as a child is",
}

// The real operator, with only the rights that we ship, takes a WebApp through every feature of the chart.
// The API server's audit log then tells which rights it lacked, and which it never used.
func TestRoleIsWhatTheOperatorUses(t *testing.T) {
	manifests := build(t, "config/default")
	u := startOperator(t, manifests)
	u.useEveryFeature()
	must(t, u.operator.Kill()) // a watch is logged when it ends

	// The metrics' reviews are used in test/e2e, and the other roles are not the operator's.
	granted := rightsOf(slices.DeleteFunc(objectsOf[rbacv1.ClusterRole](t, manifests, "Role", "ClusterRole"), func(role rbacv1.ClusterRole) bool {
		return !slices.Contains([]string{"webapp-operator", "webapp-operator-leader-election", "webapp-operator-fleets"}, role.Name)
	}))
	var idle, refused sets.Set[string]
	err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 20*time.Second, true, func(context.Context) (bool, error) {
		var used sets.Set[string]
		used, refused = u.audit()
		idle = granted.Difference(used).Difference(sets.KeySet(unseen))
		return len(idle) == 0, nil
	})
	if err != nil {
		t.Errorf("nothing uses %q", sets.List(idle))
	}
	if lacking := refused.Difference(sets.KeySet(withheld)); len(lacking) > 0 {
		t.Errorf("the role lacks %q", sets.List(lacking))
	}
	if missed := chartKinds(t).Difference(u.kindsMade); len(missed) > 0 {
		t.Errorf("the chart can make %q, which this test never asked for", sets.List(missed))
	}
}

// user works with the WebApp of the full sample.
type user struct {
	t         *testing.T
	cluster   *cluster.Cluster
	operator  *cluster.Process
	kindsMade sets.Set[string]
}

func startOperator(t *testing.T, manifests string) *user {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "helm-operator")
	compile := exec.Command("go", "build", "-o", binary, inCheckout("cmd/helm-operator"))
	compile.Env = append(compile.Environ(), "CGO_ENABLED=0")
	output(t, compile)
	c, err := cluster.Start(t.Context(), cluster.Options{Pods: true, AuditUsers: []string{account}})
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(readFile(t, c.Path("helm-operator.log")))
		}
		must(t, c.Stop())
	})
	u := &user{t: t, cluster: c, kindsMade: sets.New[string]()}
	gatewayAPI, err := cluster.Program("gateway-api-crds")
	must(t, err)
	apply := u.command("apply", "--server-side", "-f", "-", "-f", filepath.Join(gatewayAPI, "gateway.networking.k8s.io_httproutes.yaml"),
		"-f", filepath.Join(gatewayAPI, "gateway.networking.k8s.io_gateways.yaml"))
	apply.Stdin = strings.NewReader(manifests)
	output(t, apply)
	u.await("crd", "{.items[*].status.acceptedNames.kind}", "Fleet Gateway HTTPRoute WebApp")
	_, kubeconfig, err := c.AddUser(account)
	must(t, err)
	u.operator, err = c.RunOperatorIn(t.Context(), "webapp-operator-system", binary, "--kubeconfig="+kubeconfig,
		"--leader-elect", "--leader-election-id=webapp-operator", "--leader-election-namespace=webapp-operator-system")
	must(t, err)
	return u
}

func (u *user) useEveryFeature() {
	u.kubectl("create", "secret", "generic", "storefront-database", "--from-literal=password=1")
	u.kubectl("create", "configmap", "storefront-settings")
	u.kubectl("apply", "-f", "config/samples/full.yaml")
	u.awaitReason("Healthy")
	u.disturbChildren()
	u.change(`{"image": "busybox:next", "expose": {"ingress": null, "gateway": {"name": "public"}}}`, "Healthy")
	u.disturbChildren()

	u.kubectl("apply", "-f", "test/manifests/testdata/claim.yaml")
	u.change(`{"rollout": {"canary": {"steps": [{"weight": 10}], "check": {"command": ["true"]}}},
		"volumes": [{"name": "cache", "mountPath": "/srv/cache", "persistentVolumeClaim": {"claimName": "data"}}]}`, "CanaryRefused")
	u.change(`{"image": "busybox:canary", "volumes": [{"name": "cache", "mountPath": "/srv/cache", "emptyDir": {}}]}`, "Healthy")
	u.change(`{"image": "busybox:broken", "rollout": {"canary": null}, "migration": {"image": "busybox"}}`, "RolledBack") // A crashed pod is kept.
	u.kubectl("create", "quota", "no-pods", "--hard=pods=0")
	u.await("quota/no-pods", "{.status.hard.pods}", "0")
	u.change(`{"image": "busybox:rejected"}`, "PodsRejected") // Only an event says why.
	u.kubectl("delete", "quota", "no-pods")

	// With this label, no pod ever starts.
	u.change(`{"migration": {"timeoutSeconds": 1}, "podLabels": {"test.example.com/manual": "true"}}`, "HookFailed")
	u.change(`{"port": 8081}`, "HookFailed") // the same Job again, in the old one's place
	u.change(`{"migration": null}`, "Progressing")

	// Once this version is trusted, the crashed pod and the copies can go with their revisions.
	u.change(`{"image": "busybox", "replicas": 1, "autoscaling": null, "expose": null, "security": null, "snapshotConfig": null, "podLabels": null,
		"migration": {"command": ["true"]}, "workers": null, "schedules": null, "rollout": {"watchSeconds": 0}, "serviceAccount": {"name": "default", "annotations": null}}`, "Healthy")
	u.change(`{"stopped": true}`, "Stopped")
	for port := range 10 { // until old revisions are pruned
		u.change(fmt.Sprintf(`{"port": %d}`, 8000+port), "Stopped")
	}

	u.deleteWith("webapp/storefront", "myapp.example.com/deletion-policy=orphan")

	u.kubectl("apply", "-f", "config/samples/minimal.yaml")
	u.await("webapp/frontend", "{.status.phase}", "Running")
	u.kubectl("delete", "service/frontend", "--wait=false")
	u.await("service/frontend", "{.metadata.name}", "frontend")
	u.deleteWith("webapp/frontend", "helm.sdk.operatorframework.io/uninstall-wait=true")
}

// deleteWith deletes a WebApp under an annotation that leaves the work to the operator, not to garbage collection.
func (u *user) deleteWith(webApp, annotation string) {
	u.kubectl("annotate", webApp, annotation)
	u.await(webApp, "{.metadata.finalizers[*]}", "helm.sdk.operatorframework.io/uninstall-release")
	u.kubectl("delete", webApp, "--timeout=2m")
}

func (u *user) change(spec, reason string) {
	u.kubectl("patch", "webapp/storefront", "--type=merge", "-p", `{"spec": `+spec+`}`)
	u.awaitReason(reason)
}

// disturbChildren changes a label on each child, and waits for the repair.
func (u *user) disturbChildren() {
	children := u.kubectl("get", strings.Join(sets.List(chartKinds(u.t)), ","), "-l", "app.kubernetes.io/instance=storefront",
		"-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {end}`)
	for child := range strings.FieldsSeq(children) {
		kind, _, _ := strings.Cut(child, "/")
		u.kindsMade.Insert(kind)
		if kind != "Job" { // a hook is not repaired
			u.kubectl("label", "--overwrite", child, "app.kubernetes.io/instance=other")
			u.await(child, `{.metadata.labels.app\.kubernetes\.io/instance}`, "storefront")
		}
	}
}

func (u *user) awaitReason(reason string) {
	generation := u.kubectl("get", "webapp/storefront", "-o", "jsonpath={.metadata.generation}")
	u.await("webapp/storefront", `{.status.observedGeneration} {.status.conditions[?(@.type=="Ready")].reason}`, generation+" "+reason)
}

func (u *user) await(object, jsonPath, want string) {
	var got string
	err := wait.PollUntilContextTimeout(u.t.Context(), 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		got = u.kubectl("get", object, "--ignore-not-found", "-o", "jsonpath="+jsonPath)
		return got == want, nil
	})
	if err != nil {
		_, refused := u.audit()
		u.t.Fatalf("%s of %s is %q, want %q; refused so far: %q", jsonPath, object, got, want, sets.List(refused))
	}
}

func (u *user) command(args ...string) *exec.Cmd {
	return command(u.t, "kubectl", append(args, "--kubeconfig="+u.cluster.Kubeconfig, "--cache-dir="+u.cluster.Path("cache"))...)
}

func (u *user) kubectl(args ...string) string { return output(u.t, u.command(args...)) }

func (u *user) audit() (used, refused sets.Set[string]) {
	used, refused = sets.New[string](), sets.New[string]()
	for line := range strings.Lines(readFile(u.t, u.cluster.AuditLog)) {
		var event auditv1.Event
		if json.Unmarshal([]byte(line), &event) != nil || event.ObjectRef == nil {
			continue // a line still being written, or discovery
		}
		object := event.ObjectRef
		resource := strings.TrimSuffix(object.Resource+"/"+object.Subresource, "/")
		if event.ResponseStatus.Code == http.StatusForbidden {
			refused.Insert(right(event.Verb, resource, object.APIGroup))
		}
		used.Insert(right(event.Verb, resource, object.APIGroup))
		// This is a list, where the API server does not stream it.
		if strings.Contains(event.RequestURI, "sendInitialEvents") {
			used.Insert(right("list", resource, object.APIGroup))
		}
	}
	return used, refused
}

func chartKinds(t *testing.T) sets.Set[string] {
	t.Helper()
	templates, err := filepath.Glob(inCheckout("helm-charts/webapp/templates/*"))
	must(t, err)
	kinds := sets.New[string]()
	for _, template := range templates {
		for _, match := range regexp.MustCompile(`(?m)^kind: (\w+)`).FindAllStringSubmatch(readFile(t, template), -1) {
			kinds.Insert(match[1])
		}
	}
	return kinds
}
