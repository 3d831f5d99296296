//go:build e2e

package e2e

import (
	"context"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/e2e/testbed"
)

// Each test produces a reason of the Ready condition, and then takes its cause away.

func TestReasonImagePullFailed(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.apply(web)
	a.awaitRunning()
	late := "localhost/late:" + a.namespace
	a.apply("image: "+late, "port: 8080")
	a.await("Failed", "ImagePullFailed", late, "still serv")
	a.wantPage("/", "hello")
	loadImage(t, late, nil, v1.Config{Cmd: []string{"sh", "-c", "trap exit TERM; httpd -f -p 8080 & wait"}})
	a.awaitRunning()
}

func TestReasonCrashLooping(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.kubectl("create", "configmap", "settings", "--from-literal=MODE=broken")
	a.apply(web, "envFrom: [{configMapRef: {name: settings}}]",
		`command: [sh, -c, '[ $MODE = fine ] || exit 7; trap exit TERM; httpd -f -p 8080 & wait']`)
	a.await("Failed", "CrashLooping", "app", "exit code 7", "kubectl logs")
	a.kubectl("patch", "configmap", "settings", "-p", `{"data": {"MODE": "fine"}}`)
	a.awaitRunning()
}

func TestReasonPodsRejected(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, restricted)
	a.apply(web, "security: {profile: Baseline}")
	a.await("Failed", "PodsRejected", "PodSecurity", "runAsNonRoot")

	a.kubectl("create", "quota", "none", "--hard=pods=0")
	bed.Await(t, a.namespace, "quota/none", "{.status.hard.pods}", "0") // Until then it admits pods.
	a.apply(web)
	a.await("Failed", "PodsRejected", "exceeded quota")
	a.kubectl("delete", "quota", "none")
	a.awaitRunning()
}

func TestReasonProbeFailing(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.apply("image: " + testbed.Web)
	a.await("Pending", "ProbeFailing", "port 80 ", "spec.port")
	a.annotate("progress-deadline", "1s")
	a.await("Failed", "ProbeFailing", "port 80 ")
	a.annotate("progress-deadline", "10m")
	a.apply(web)
	a.awaitRunning()
}

func TestReasonUnschedulable(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	label := "example.com/" + a.namespace
	a.apply(web, "scheduling: {nodeSelector: {"+label+": here}}")
	a.await("Pending", "Unschedulable", "didn't match Pod's node affinity/selector")
	a.annotate("progress-deadline", "1s")
	a.await("Failed", "Unschedulable")
	a.kubectl("label", "nodes", "--all", label+"=here")
	defer a.kubectl("label", "nodes", "--all", label+"-")
	a.awaitRunning()
}

func TestReasonConfigMissing(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.apply(web, "files: [{path: /www/motd, configMapKeyRef: {name: texts, key: motd}}]",
		"env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: api, key: token}}}]")
	a.await("Pending", "ConfigMissing", "texts")
	a.kubectl("create", "configmap", "texts", "--from-literal=motd=welcome")
	a.await("Pending", "ConfigMissing", `"api"`)
	a.kubectl("create", "secret", "generic", "api", "--from-literal=other=x")
	a.await("Pending", "ConfigMissing", "token", "api")
	a.kubectl("patch", "secret", "api", "-p", `{"stringData": {"token": "x"}}`)
	a.awaitRunning()
	a.wantPage("/motd", "welcome")
}

func TestReasonNameConflict(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.kubectl("create", "service", "clusterip", a.name, "--tcp=80")
	a.apply(web)
	a.await("Failed", "NameConflict", "Service "+a.name, "belongs to")
	a.kubectl("delete", "service", a.name)
	a.awaitRunning()
}

// It takes a right from the operator, so it is not parallel.
func TestReasonForbidden(t *testing.T) {
	roles := bed.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(t.Context(), "webapp-operator", metav1.GetOptions{})
	testbed.Must(t, err)
	setRules := func(rules []rbacv1.PolicyRule) {
		role.ResourceVersion, role.Rules = "", rules
		_, err := roles.Update(context.Background(), role, metav1.UpdateOptions{})
		testbed.Must(t, err)
	}
	all := role.Rules
	defer setRules(all)
	setRules(slices.DeleteFunc(slices.Clone(all), func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "ingresses") }))

	a := newWebApp(t, nil)
	a.apply(web, "expose: {hosts: [shop.example.com], ingress: {}}")
	a.await("Failed", "Forbidden", "ingresses")
	setRules(all)
	a.awaitRunning()
	a.want("URL", a.field("webapp", "{.status.url}"), "http://shop.example.com/")
}

func TestReasonAPIMissing(t *testing.T) {
	t.Parallel()
	if bed.Kubectl(t, "get", "crd", "httproutes.gateway.networking.k8s.io", "--ignore-not-found") != "" {
		t.Fatal("this test needs a cluster without the Gateway API")
	}
	definitions, err := cluster.Program("gateway-api-crds")
	testbed.Must(t, err)
	definitions += "/" // It is a link.
	t.Cleanup(func() { bed.Kubectl(t, "delete", "--ignore-not-found", "--wait=false", "-f", definitions) })

	a := newWebApp(t, nil)
	a.apply(web, "expose: {hosts: [shop.example.com], path: /store, gateway: {name: public, namespace: edge, sectionName: https}}")
	a.await("Failed", "APIMissing", "HTTPRoute")
	bed.Kubectl(t, "create", "-f", definitions)
	a.awaitRunning()
	a.want("route", a.field("httproute", "{.spec.parentRefs[*].name} {.spec.hostnames[*]} {.spec.rules[*].backendRefs[*].name}"), "public shop.example.com shop")
	a.want("URL", a.field("webapp", "{.status.url}"), "https://shop.example.com/store")
}

func TestReasonsReleaseFailedAndRolledBack(t *testing.T) {
	t.Parallel()
	a := newWebApp(t, nil)
	a.apply(web)
	a.awaitRunning()
	pod := a.awaitOnlyPod()

	a.apply(web, "resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}")
	a.await("Failed", "ReleaseFailed", "less than or equal to memory limit")

	a.apply(web, "command: ['false']")
	a.await("Failed", "CrashLooping", "exit code 1")
	a.annotate("progress-deadline", "1s")
	a.await("Failed", "RolledBack", "exit code 1")
	a.want("pod", a.awaitOnlyPod(), pod)
	a.wantPage("/", "hello")

	a.annotate("progress-deadline", "10m")
	a.apply(web, "env: [{name: FIXED, value: 'yes'}]")
	a.awaitRunning()
}
