package health

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

const podText = `
metadata: {name: pod, namespace: ns, creationTimestamp: "2030-01-01T00:00:00Z"}
spec:
  nodeName: node
  containers: [{name: app, image: "app:1", ports: [{name: http, containerPort: 8080}], readinessProbe: {httpGet: {path: /up, port: http}}}]
  volumes: [{name: a, secret: {secretName: optional, optional: true}}, {name: b, projected: {sources: [{configMap: {name: needed}}]}}]
status: {%s}`

func TestDiagnose(t *testing.T) {
	const running, crashed = `state: {running: {startedAt: "2030-01-01T00:00:00Z"}}`, "restartCount: 2, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}, "
	container := func(fields string) string { return "containerStatuses: [{name: app, " + fields + "}]" }
	for _, c := range []struct {
		status  string
		age     time.Duration
		looping bool
		want    string
	}{
		{status: container("ready: true, " + crashed + running), age: time.Hour},
		{status: container("state: {waiting: {reason: ErrImagePull, message: gone}}"), want: "ImagePullFailed: Image app:1 cannot be pulled: gone"},
		{status: container(`state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "app:1": ErrImagePull: gone'}}`), want: "ImagePullFailed: Image app:1 cannot be pulled: gone"},
		{status: container(crashed + "state: {waiting: {reason: CrashLoopBackOff}}"), want: "CrashLooping: Container app keeps stopping, last with exit code 137 (OOMKilled). See: kubectl logs -n ns pod -c app"},
		{status: container(crashed + running), looping: true, want: "CrashLooping"},
		{status: container(crashed + running), age: time.Hour, want: "ProbeFailing"},
		{status: container("state: {terminated: {exitCode: 1}}")},
		{
			status: container(`restartCount: 1, state: {terminated: {exitCode: 128, reason: StartError, message: 'runc: exec: "a b": executable file not found: unknown'}}`),
			want:   `CrashLooping: Container app cannot be started: exit code 128 (StartError: exec: "a b": executable file not found)`,
		},
		{status: container(running), age: time.Second},
		{status: container(running), age: time.Minute, want: "ProbeFailing: Container app runs, but GET /up on port 8080 does not succeed. Set healthPath."},
		{status: container(`state: {waiting: {reason: CreateContainerConfigError, message: secret "db" not found}}`), want: `ConfigMissing: Container app cannot start: secret "db"`},
		{status: container("state: {waiting: {reason: CreateContainerConfigError, message: has runAsNonRoot and will run as root}}"), want: "PodsRejected"},
		{status: container("state: {waiting: {reason: ContainerCreating}}"), age: time.Second},
		{status: container("state: {waiting: {reason: ContainerCreating}}"), age: time.Minute, want: "ConfigMissing: Volume b cannot be mounted: ConfigMap needed"},
		{status: "conditions: [{type: PodScheduled, reason: Unschedulable, message: no room}]", want: "Unschedulable: A pod cannot be scheduled: no room"},
		{status: "phase: Failed, " + container(crashed+"state: {terminated: {exitCode: 1}}")},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict(fmt.Appendf(nil, podText, c.status), &pod); err != nil {
			t.Fatal(err)
		}
		examination := Examination{
			Now: pod.CreationTimestamp.Add(c.age), WasCrashLooping: c.looping, ProbeHint: "Set healthPath.",
			Lacks: func(_ string, need Need) string { return need.Kind + " " + need.Name },
		}
		got := ""
		if problem := examination.Diagnose([]corev1.Pod{pod}); problem != nil {
			got = fmt.Sprintf("%s: %s", problem.Reason, problem.Message)
		}
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s\ngives %q, want %q", c.status, got, c.want)
		}
		if c.age == time.Second && examination.Again.IsZero() {
			t.Errorf("%s\nis too young to judge, but is not looked at again", c.status)
		}
	}
}

func TestSummarise(t *testing.T) {
	workload := func(name string, problem *status.Problem) Child {
		return Child{Problem: problem, Workload: &Workload{Ref: manifest.Ref{Name: name}, Serving: problem == nil}}
	}
	slow, broken := status.Waiting(status.Progressing, ""), status.Failing(status.CrashLooping, "")
	for _, c := range []struct {
		children []Child
		primary  string
		problem  *status.Problem
		serving  bool
	}{
		{children: []Child{{}}, serving: true},
		{children: []Child{workload("a", slow), workload("b", broken)}, primary: "a", problem: broken},
		{children: []Child{workload("a", nil), workload("b", slow)}, primary: "b", problem: slow},
		{children: []Child{workload("a", nil), workload("b", slow)}, primary: "a", problem: slow, serving: true},
	} {
		if got := Summarise(manifest.Ref{Name: c.primary}, c.children); got.Primary.Ref.Name != c.primary || got.Problem != c.problem || got.Serving != c.serving {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
}
