//go:build e2e

package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/project/image"
	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/e2e/testbed"
)

// fullSample is the name of the WebApp in config/samples/full.yaml.
const fullSample = "storefront"

func TestOLM(t *testing.T) {
	startOLM(t)
	loadPrograms(t, "docker.io/library/busybox:1.37") // the full sample's image
	present, catalog := readBundle(t, inCheckout("bundle")), newCatalog(t)
	if present.image != bed.Image {
		t.Fatalf("bundle/ names the image %s, not %s: run `make bundle`", present.image, bed.Image)
	}

	t.Run("single namespace, by digest", func(t *testing.T) {
		pinned, apps := pinnedBundle(t), bed.Namespace(t, nil)
		catalog.startWith(t, pinned)
		home := install(t, pinned, apps)
		runFullSample(t, pinned, apps)
		bed.Await(t, home, "deployment/webapp-operator", "{.spec.template.spec.containers[0].image}", pinned.image)
		bed.Await(t, home, pinned.csv(), `{.metadata.annotations.features\.operators\.openshift\.io/disconnected}`, "true")
		requireConfined(t, home)
	})
	t.Run("own namespace", func(t *testing.T) {
		catalog.startWith(t, present)
		home := install(t, present, ownNamespace)
		bed.Apply(t, home, testbed.Hello)
		bed.AwaitRunning(t, home, "hello")
		requireConfined(t, home)
	})
	t.Run("several namespaces", func(t *testing.T) {
		served, other := []string{bed.Namespace(t, nil), bed.Namespace(t, nil)}, bed.Namespace(t, nil)
		catalog.startWith(t, present)
		home := install(t, present, served...)
		bed.Apply(t, other, testbed.Hello)
		for _, apps := range served {
			bed.Apply(t, apps, testbed.Hello)
			bed.AwaitRunning(t, apps, "hello")
		}
		bed.Await(t, other, "webapp/hello", "{.status.observedGeneration}", "-1")
		requireConfined(t, home)
	})
	t.Run("all namespaces, with upgrades", func(t *testing.T) {
		apps := bed.Namespace(t, nil)
		channel := append(loadEarlierReleases(t, present), present)
		catalog.startWith(t, channel[0])
		home := install(t, channel[0])
		runFullSample(t, channel[0], apps)
		for _, next := range channel[1:] {
			upgradeTo(t, catalog, next, home, apps)
		}
		withAlias := testAddedField(t, catalog, present, home, apps)
		testStricterSchema(t, catalog, withAlias, home, apps)
	})
	t.Run("a second version", func(t *testing.T) { testConversion(t, catalog) })
	t.Run("a project of init's", testProject)
}

// pinnedBundle makes the bundle that a release has, which names the image by its digest.
func pinnedBundle(t *testing.T) bundle {
	t.Helper()
	parent, digest := t.TempDir(), strings.TrimSpace(readFile(t, inCheckout("dist/image.digest")))
	_, err := bed.Output(exec.Command("make", "bundle", "DIGEST="+digest, "BUNDLE_PARENT="+parent))
	testbed.Must(t, err)
	pinned := readBundle(t, filepath.Join(parent, "bundle"))
	if !strings.HasSuffix(pinned.image, "/webapp-operator@"+digest) {
		t.Fatalf("the bundle names the image %s", pinned.image)
	}
	_, err = bed.Output(exec.Command("ctr", "--namespace=k8s.io", "images", "tag", bed.Image, pinned.image))
	testbed.Must(t, err)
	return pinned
}

// requireConfined checks that an operator has no right across the cluster but to guard its metrics.
func requireConfined(t *testing.T, home string) {
	t.Helper()
	if diff := cmp.Diff([]string{"create subjectaccessreviews", "create tokenreviews"}, clusterWideRights(t, home)); diff != "" {
		t.Errorf("cluster-wide rights (-want +got):\n%s", diff)
	}
}

// loadEarlierReleases returns the bundles of releases/ that precede the present one, oldest first.
// It loads the binary of each release as the image that its bundle names.
func loadEarlierReleases(t *testing.T, present bundle) (earlier []bundle) {
	t.Helper()
	releases, err := cluster.Releases()
	testbed.Must(t, err)
	for _, release := range releases {
		if release.Version == present.version {
			break
		}
		binary, err := cluster.Program(release.Program())
		testbed.Must(t, err)
		frozen := readBundle(t, release.Dir())
		testbed.Must(t, bed.LoadImage(frozen.image, image.Operator(binary)))
		earlier = append(earlier, frozen)
	}
	return earlier
}

// upgradeTo publishes a bundle whose image has a new chart, and checks that OLM's upgrade to it leaves the full sample running as it was.
func upgradeTo(t *testing.T, catalog *catalog, next bundle, home, apps string) {
	t.Helper()
	before := identity(t, apps)
	revision, err := strconv.Atoi(bed.Kubectl(t, "get", "webapp", "-n", apps, fullSample, "-o", "jsonpath={.status.deployedRelease.revision}"))
	testbed.Must(t, err)
	catalog.publish(t, next)
	bed.Await(t, home, "csv", "{.items[*].spec.version} {.items[*].status.phase}", next.version+" Succeeded")
	// The new chart makes a new revision, by which time a restart would have begun.
	awaitOneDeployAfter(t, apps, revision)
	requireSame(t, before, identity(t, apps))
	// It came by way of the default Fleet, which has the old chart to go back to. Its soak is cut short.
	bed.Await(t, home, "fleet/webapp", "{.status.phase} {.status.current.name} {.status.plan.restarts} {.status.waves[0].healthy}", "Rolling webapp 0 1")
	bed.Kubectl(t, "patch", "fleet", "-n", home, "webapp", "--type=merge", "-p", `{"spec": {"soak": "0s"}}`)
	bed.Await(t, home, "fleet/webapp", "{.status.phase}", "Current")
	bed.Kubectl(t, "patch", "fleet", "-n", home, "webapp", "--type=merge", "-p", `{"spec": {"soak": "5m"}}`)
}

// awaitOneDeployAfter allows for failed revisions on the way: OLM may replace the new operator's pod once more, in the middle of its upgrade.
func awaitOneDeployAfter(t *testing.T, apps string, revision int) {
	t.Helper()
	later := fmt.Sprintf("owner=helm,name=%s,version>%d,status in (deployed,superseded)", fullSample, revision)
	testbed.Eventually(t, func() error {
		deploys := bed.Kubectl(t, "get", "secrets", "-n", apps, "-l", later, "-o", "jsonpath={.items[*].metadata.labels.version}")
		shown := bed.Kubectl(t, "get", "webapp", "-n", apps, fullSample, "-o", "jsonpath={.status.deployedRelease.revision} {.status.phase}")
		if shown != deploys+" Running" {
			return fmt.Errorf("the revisions deployed after %d are %q, and the WebApp shows %q", revision, deploys, shown)
		}
		return nil
	})
}

// testAddedField upgrades to a release whose CRD and chart have the new field "alias".
func testAddedField(t *testing.T, catalog *catalog, current bundle, home, apps string) bundle {
	next := current.next(t, "90.0.0", loadOperatorWithAlias(t), func(spec map[string]apiextensionsv1.JSONSchemaProps) {
		spec["alias"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	})
	upgradeTo(t, catalog, next, home, apps)

	bed.Kubectl(t, "patch", "webapp", "-n", apps, fullSample, "--type=merge", "-p", `{"spec": {"alias": "shop"}}`)
	bed.Await(t, apps, "service/shop", "{.spec.type}", "ExternalName")
	return next
}

// testStricterSchema offers a release whose CRD forbids the stored alias, then takes the way out in docs/operations.md.
func testStricterSchema(t *testing.T, catalog *catalog, current bundle, home, apps string) {
	before := identity(t, apps)
	strict := current.next(t, "91.0.0", current.image, func(spec map[string]apiextensionsv1.JSONSchemaProps) {
		spec["alias"] = apiextensionsv1.JSONSchemaProps{Type: "string", Pattern: "^www-"}
	})
	catalog.publish(t, strict)
	testbed.Eventually(t, func() error {
		failure := bed.Kubectl(t, "get", "installplans", "-n", home, "-o", `jsonpath={.items[?(@.status.phase=="Failed")].status.conditions[*].message}`)
		if !strings.Contains(failure, fullSample) || !strings.Contains(failure, "alias") {
			return fmt.Errorf("no failed InstallPlan names the WebApp and the field: %q", failure)
		}
		return nil
	})
	bed.Await(t, "", crd, "{.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.alias}", `{"type":"string"}`)
	requireSame(t, before, identity(t, apps))
	requirePage(t, apps)

	// The old operator is still at work.
	bed.Kubectl(t, "patch", "webapp", "-n", apps, fullSample, "--type=merge", "-p", `{"spec": {"alias": "www-shop"}}`)
	bed.Await(t, apps, "service/www-shop", "{.spec.type}", "ExternalName")
	before = identity(t, apps)
	unsubscribe(t, home)
	subscribe(t, home, strict)
	requireSame(t, before, identity(t, apps))
}

func startOLM(t *testing.T) {
	t.Helper()
	const tools = "localhost/olm:1"
	loadPrograms(t, tools, "opm", "cpb")
	crds, err := cluster.Program("olm-crds")
	testbed.Must(t, err)
	bed.Kubectl(t, "create", "-f", crds+"/")
	testbed.Eventually(t, func() error { // kubectl wait fails on a CRD that has no conditions yet
		_, err := bed.Run("", "kubectl", "wait", "--for=condition=Established", "-f", crds+"/")
		return err
	})
	bed.Kubectl(t, "create", "namespace", "olm")
	for program, flags := range map[string][]string{
		"olm": nil,
		"catalog": {"--kubeconfig", bed.Kubeconfig, "--opmImage", tools, "--util-image", tools, "--set-workload-user-id",
			"--install-plan-retry-timeout=20s"}, // how long a refusal takes
	} {
		process, err := bed.Cluster.Run(program, append(flags, "--namespace=olm", "--writeStatusName=")...)
		testbed.Must(t, err)
		t.Cleanup(func() { testbed.Must(t, process.Kill()) })
	}
}

// ownNamespace stands for the operator's, among the targets of install.
const ownNamespace = "OWN"

// install installs the operator in a new namespace, which it returns, for the targets or else for all namespaces.
func install(t *testing.T, b bundle, targets ...string) (home string) {
	t.Helper()
	home = bed.Namespace(t, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	bed.Apply(t, home, `
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: operators}
spec: {targetNamespaces: [`+strings.Replace(strings.Join(targets, ", "), ownNamespace, home, 1)+`]}`)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(bed.Kubectl(t, "get", "subscriptions,installplans,csv", "-n", home, "-o", `jsonpath={range .items[*]}{.kind}: {.status.conditions}{"\n"}{end}`))
			t.Log(bed.Describe(home))
		}
		unsubscribe(t, home)
		bed.Kubectl(t, "delete", "operatorgroups", "--all", "-n", home)
		bed.Kubectl(t, "delete", "--ignore-not-found", crd, fleetCRD)
	})
	subscribe(t, home, b)
	return home
}

func subscribe(t *testing.T, home string, want bundle) {
	t.Helper()
	bed.Apply(t, home, `
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: webapp-operator}
spec: {name: webapp-operator, channel: stable, source: catalog, sourceNamespace: olm}`)
	bed.Await(t, home, want.csv(), "{.status.phase}", "Succeeded")
}

func unsubscribe(t *testing.T, home string) {
	t.Helper()
	bed.Kubectl(t, "delete", "subscription", "-n", home, "webapp-operator")
	bed.Kubectl(t, "delete", "csv", "-n", home, "-l", "operators.coreos.com/webapp-operator."+home)
}

func runFullSample(t *testing.T, from bundle, apps string) {
	t.Helper()
	awaitWebhook(t, apps)
	bed.Apply(t, apps, from.example(t, fullSample))
	bed.AwaitRunning(t, apps, fullSample)
	requirePage(t, apps)
}

func requirePage(t *testing.T, apps string) {
	t.Helper()
	if page := bed.Fetch(t, apps, fullSample, "/"); !strings.Contains(page, "Storefront") {
		t.Fatalf("the sample answered %q", page)
	}
}

// identity is what no upgrade of the operator may change: the WebApp, its pod template and its containers.
func identity(t *testing.T, apps string) []string {
	t.Helper()
	get := func(objects, fields string) string {
		return bed.Kubectl(t, "get", objects, "-n", apps, "-o", "jsonpath={range .items[*]}"+fields+" {end}")
	}
	return []string{
		get("webapps", "{.metadata.uid} {.spec}"),
		get("replicasets", "{.metadata.uid}"),
		get("pods", "{.metadata.uid} {.status.containerStatuses[*].containerID}"),
	}
}

func requireSame(t *testing.T, before, after []string) {
	t.Helper()
	if diff := cmp.Diff(before, after); diff != "" {
		t.Fatalf("the app was disturbed (-before +after):\n%s", diff)
	}
}

// clusterWideRights lists what ClusterRoleBindings grant to the accounts of a namespace.
func clusterWideRights(t *testing.T, namespace string) (rights []string) {
	t.Helper()
	bindings, err := bed.Client.RbacV1().ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})
	testbed.Must(t, err)
	for _, binding := range bindings.Items {
		if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Namespace == namespace }) {
			continue
		}
		role, err := bed.Client.RbacV1().ClusterRoles().Get(t.Context(), binding.RoleRef.Name, metav1.GetOptions{})
		testbed.Must(t, err)
		for _, rule := range role.Rules {
			rights = append(rights, strings.Join(slices.Concat(rule.Verbs, rule.Resources, rule.NonResourceURLs), " "))
		}
	}
	slices.Sort(rights)
	return slices.Compact(rights)
}

// loadOperatorWithAlias loads the operator with a chart of its own in /opt/helm, as an image built FROM ours has.
func loadOperatorWithAlias(t *testing.T) (name string) {
	t.Helper()
	chart := t.TempDir()
	testbed.Must(t, os.CopyFS(chart, os.DirFS(inCheckout("helm-charts/webapp"))))
	testbed.Must(t, os.Remove(filepath.Join(chart, "values.schema.json")))
	spec := image.Operator(inCheckout("dist/linux/" + runtime.GOARCH + "/helm-operator"))
	testbed.Must(t, spec.AddFolder(chart, "opt/helm/helm-charts/webapp"))
	spec.Files["opt/helm/watches.yaml"] = image.File{Source: inCheckout("watches.yaml"), Mode: 0o644}
	spec.Files["opt/helm/helm-charts/webapp/templates/alias.yaml"] = image.File{Mode: 0o644, Content: `
{{- with .Values.alias }}
apiVersion: v1
kind: Service
metadata: {name: {{ quote . }}}
spec: {type: ExternalName, externalName: {{ $.Release.Name }}.{{ $.Release.Namespace }}.svc}
{{- end }}`}
	name = "localhost/webapp-operator:alias"
	testbed.Must(t, bed.LoadImage(name, spec))
	return name
}
