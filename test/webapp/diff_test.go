package webapp

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

// diff runs `helm-operator diff`, and checks its exit code and that its output matches each pattern.
func (s *session) diff(stdin string, wantCode int, patterns ...string) string {
	s.Helper()
	return s.diffWith(nil, stdin, wantCode, patterns...)
}

func (s *session) diffWith(flags []string, stdin string, wantCode int, patterns ...string) string {
	s.Helper()
	out, err := execute(stdin, operator, append([]string{"diff", "-f", "-", "-n", s.namespace}, flags...)...)
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		must(s.T, err)
	}
	if code != wantCode {
		s.Errorf("exit code %d, want %d:\n%s", code, wantCode, out)
	}
	for _, pattern := range patterns {
		s.wantMatch(out, "(?m)"+pattern)
	}
	return out
}

func TestDiff(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.kubectl("create", "secret", "generic", "db", "--from-literal=password=correct-horse")
	const base = cpu + "replicas: 2, envFrom: [{secretRef: {name: db}}]"
	s.diff(document(base), 1, `^\+kind: Deployment$`, `^\+kind: Service$`)
	s.wantMatch(s.kubectl("get", "wa,deployments,services", "-o", "name"), "^$")

	s.apply(base + ", env: [{name: OLD, value: a}]")
	s.awaitReady("shop")
	s.kubectl("label", "deployment/shop", "added=by-hand")
	s.diff(document(base+", env: [{name: OLD, value: a}]"), 0, `\A\z`)
	s.diff(s.kubectl("get", "wa", "-o", "yaml"), 0, `\A\z`)

	next := strings.Replace(base, "replicas: 2", "replicas: 1", 1) + ", args: [db://correct-horse@db], " + migrate
	out := s.diff(document(next), 1,
		`^-  replicas: 2\n\+  replicas: 1$`, `^- +- name: OLD$`, `^-kind: PodDisruptionBudget$`, `^\+kind: Job$`, `^\+ +- db://\[redacted\]@db$`)
	if strings.Contains(out, "correct-horse") || strings.Contains(out, "/Service/") {
		t.Errorf("the diff shows Secret data or an unchanged object:\n%s", out)
	}
	s.wantMatch(s.get("deployment", "{.spec.replicas} {..env[*].name}"), "^2 OLD PORT$")

	s.apply(base + ", autoscaling: {maxReplicas: 5}")
	s.awaitReady("shop")
	s.kubectl("scale", "deployment/shop", "--replicas=4")
	s.diff(document(base+", autoscaling: {maxReplicas: 5}"), 0)
}

func TestDiffErrors(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.diff(document("replica: 2"), 2, `stdin: WebApp shop: .*unknown field "spec.replica"`)
	s.diff(document("resources: {requests: {cpu: 2}, limits: {cpu: 1}}"), 2, "stdin: WebApp shop: .*Deployment.*cpu limit")
	s.diff("spec: [", 2, "stdin: document 1")
	s.kubectl("create", "service", "clusterip", "shop", "--tcp=80")
	s.diff(document(""), 2, "Service shop already exists")

	for _, args := range []string{"diff", "diff --colour", "diff shop.yaml", "diff -f - --context none"} {
		out, err := execute("", operator, strings.Fields(args)...)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 {
			t.Errorf("%s: %v: %s", args, err, out)
		}
	}
}

func TestShellCompletion(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"completion bash":             "__start_helm-operator",
		"__complete ren":              "render",
		"__complete render -f a":      "yaml\nyml\njson",
		"__complete diff --context t": "test",
		"__complete crd --sh":         "--short-name",
	} {
		if out, err := execute("", operator, strings.Fields(args)...); err != nil || !strings.Contains(out, want) {
			t.Errorf("%s: %v: %.300s", args, err, out)
		}
	}
}
