package webapp

import (
	"regexp"
	"strings"
	"testing"
)

func TestKubectlHabits(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.apply(anyHost + "ingress: {}}")
	s.awaitReady("shop")
	s.wantMatch(s.kubectl("get", "wa"), `^NAME +PHASE +READY-REPLICAS +AGE\nshop +Running +1 +\w+$`)

	s.kubectl("scale", "wa/shop", "--replicas=3")
	s.awaitReady("shop")
	s.wantMatch(s.kubectl("get", "wa", "-o", "wide"),
		`^NAME +PHASE +READY-REPLICAS +AGE +DESIRED +REASON +IMAGE +URL\nshop +Running +3 +\w+ +3 +Healthy +nginx +http://a.example.com/$`)
	selector := s.kubectl("get", "wa/shop", "--subresource=scale", "-o", "jsonpath={.status.selector}")
	s.wantMatch(s.kubectl("get", "pods", "-l", selector, "-o", "name"), `^(pod/shop-\S+\s?){3}$`)
	s.eventually(`(?s)Reason: +Healthy.*Events:.*Installed.*Scaled`, "describe", "wa/shop")

	if out, err := execute("", "kubectl", "-n", s.namespace, "scale", "wa/shop", "--replicas=0"); err == nil || !strings.Contains(out, "spec.replicas") {
		t.Errorf("scaling to zero gave: %s", out)
	}
	s.eventually(`(?s)runs once for each distinct.*command\s+<\[\]string> -required-.*Defaults to 600`, "explain", "wa.spec.migration")
}

func TestServerSideApplyMergesListsByName(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.apply("env: [{name: A, value: a}], resources: {requests: {cpu: 0.5}}", "--server-side", "--field-manager=team")
	s.apply("env: [{name: B, value: b}]", "--server-side", "--field-manager=platform")
	s.awaitReady("shop")
	s.wantMatch(s.get("deployment", "{..env[*].name} {..requests.cpu}"), `^A B PORT 500m$`)
}

func TestStoppingAndAutoscaling(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	const scaling = cpu + "replicas: 2, autoscaling: {maxReplicas: 9}"
	s.apply(scaling)
	s.awaitReady("shop")
	s.kubectl("scale", "deployment/shop", "--replicas=4") // As the autoscaler would.
	for _, step := range []struct{ fields, reason, count string }{
		{scaling + ", env: [{name: A}]", "Healthy", "4"},
		{scaling + ", stopped: true", "Stopped", "0"},
		{scaling, "Healthy", "2"},
	} {
		s.apply(step.fields)
		s.awaitReason(step.reason)
		s.wantMatch(s.get("deployment", "{.spec.replicas}"), "^"+step.count+"$")
	}
}

func TestAMigrationIsRemembered(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	for _, step := range []struct{ fields, jobs string }{
		{"image: shop:1", `^job\S+$`},
		{"image: shop:2", `^job\S+$`},
		{"image: shop:1", `^$`},
		{"image: shop:3, stopped: true", `^$`},
		{"image: shop:3", `^job\S+$`},
	} {
		s.apply(step.fields + ", " + migrate)
		s.awaitReason("Healthy|Stopped")
		s.wantMatch(s.kubectl("get", "jobs", "-o", "name"), step.jobs)
		s.kubectl("delete", "jobs", "--all") // As their time to live does.
	}
}

func TestAReinstallMigratesAgain(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	helm := func(verb string) (jobUID string) {
		s.run("{image: nginx, "+migrate+"}", "helm", verb, "shop", "helm-charts/webapp", "-f", "-")
		return s.kubectl("get", "jobs", "-o", "jsonpath={.items[*].metadata.uid}")
	}
	first := helm("install")
	s.run("", "helm", "uninstall", "shop", "--wait")
	second := helm("install")
	s.kubectl("annotate", "deployment/shop", "myapp.example.com/migrated-") // As a rollback does.
	if upgraded := helm("upgrade"); second == first || upgraded != second {
		t.Errorf("the Jobs are %s, %s and %s, want a new one for the reinstall only", first, second, upgraded)
	}
}

func TestACorrectedFirstInstallMigratesOnce(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	job := func() string { return s.kubectl("get", "jobs", "-o", "jsonpath={.items[*].metadata.uid}") }
	const migration = "migration: {command: [up], resources: {requests: {cpu: 1}}}"
	s.apply(migration + ", resources: {requests: {cpu: 2}, limits: {cpu: 1}}")
	s.awaitReason("ReleaseFailed")
	first := job()
	s.apply(migration)
	s.awaitReason("Healthy")
	if second := job(); first == "" || second != first {
		t.Errorf("the Jobs are %q and %q, want one", first, second)
	}
}

const digest = `{.spec.template.metadata.annotations.myapp\.example\.com/config-digest}`

func TestAMissingSecretRestartsNothing(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.kubectl("create", "secret", "generic", "needed")
	s.kubectl("create", "secret", "generic", "spare")
	const uses = "envFrom: [{secretRef: {name: needed}}, {secretRef: {name: spare, optional: true}}]"
	s.apply(uses)
	s.awaitReady("shop")
	before := s.get("deployment", digest)
	s.kubectl("delete", "secret", "spare")
	s.until("the optional Secret's loss rolls the pods", func() bool { return s.get("deployment", digest) != before })

	before = s.get("deployment", digest)
	s.kubectl("delete", "secret", "needed")
	s.apply(uses + ", replicas: 2") // Its release shows that the chart has been rendered since.
	s.eventually("^2$", "get", "deployment/shop", "-o", "jsonpath={.spec.replicas}")
	s.wantMatch(s.get("deployment", digest), "^"+before+"$")

	s.kubectl("create", "secret", "generic", "needed")
	s.apply(uses + ", replicas: 3")
	s.eventually("^3$", "get", "deployment/shop", "-o", "jsonpath={.spec.replicas}")
	s.wantMatch(s.get("deployment", digest), "^"+before+"$")

	s.kubectl("delete", "secret", "needed")
	s.kubectl("create", "secret", "generic", "needed", "--from-literal=key=new")
	s.until("its return with other data rolls the pods", func() bool { return s.get("deployment", digest) != before })
}

func TestWhatRestartsThePods(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	sources := []string{"secret/a", "configmap/b", "secret/c", "configmap/d", "secret/e", "configmap/f"}
	for _, source := range sources {
		kind, name, _ := strings.Cut(strings.Replace(source, "secret", "secret generic", 1), "/")
		s.kubectl(append(strings.Fields("create "+kind), name, "--from-literal=k=v")...)
	}
	const uses = "env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: k}}}], envFrom: [{configMapRef: {name: b}}], " +
		"files: [{path: /c, secretKeyRef: {name: c, key: k}}], " +
		"volumes: [{name: d, mountPath: /d, configMap: {name: d}}, {name: e, mountPath: /e, secret: {secretName: e}}], " +
		"sidecars: [{name: f, image: a, envFrom: [{configMapRef: {name: f}}]}]"
	s.apply(uses)
	s.awaitReady("shop")
	for _, source := range sources {
		before := s.get("deployment", digest)
		s.kubectl("patch", source, "-p", `{"data": {"k": "bmV3"}}`)
		s.until(source+" rolls the pods", func() bool { return s.get("deployment", digest) != before })
	}
	s.apply(uses + ", restartOnConfigChange: false")
	s.awaitReady("shop")
	s.wantMatch(s.get("deployment", digest), `^$`)
}

func (s *session) wantMatch(got, pattern string) {
	s.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		s.Errorf("got:\n%s\nwant a match of %s", got, pattern)
	}
}
