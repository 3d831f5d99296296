package health

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/expression"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

func TestApplyRule(t *testing.T) {
	ready, errReady := expression.Compile("self.status.up", expression.Boolean, watches.SelfVariable)
	failed, errFailed := expression.Compile("self.status.errors > 0", expression.Boolean, watches.SelfVariable)
	if errReady != nil || errFailed != nil {
		t.Fatal(errReady, errFailed)
	}
	rules := watches.HealthRules{{Match: watches.Match{Kind: "Db", Name: "main-*"}, Key: "health[0]", Ready: ready, Failed: failed}}
	const stalled = "conditions: [{type: Stalled, status: 'True', message: built-in}]"
	for _, c := range []struct{ metadata, status, want string }{
		{"name: main-1", "up: true, " + stalled, "healthy"},
		{"name: other", "up: true, " + stalled, "Unhealthy: Db other: built-in"},
		{"name: main-1", "up: false, phase: Starting", "Progressing: Db main-1 is not ready, by health[0].ready of watches.yaml. Its phase is: Starting"},
		{"name: main-1", "", "Progressing: Db main-1 is not ready, since health[0].ready of watches.yaml reads a field and it is not there yet (no such key: up)"},
		{"name: main-1", "up: true, errors: 1", "Unhealthy: Db main-1 has failed"},
		{"name: main-1", "up: 'yes'", "Unhealthy: Db main-1 cannot be judged by health[0].ready of watches.yaml: it gives a value of type string"},
		{"name: main-1", "up: true, errors: none", "Unhealthy: Db main-1 cannot be judged by health[0].failed"},
		{"name: main-1, generation: 2", "up: true, observedGeneration: 1", "Progressing: Db main-1: Its controller has not seen"},
		{"name: main-1, deletionTimestamp: '2030-01-01T00:00:00Z'", "up: true", "Progressing"},
	} {
		var obj unstructured.Unstructured
		if err := yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: db.io/v1, kind: Db, metadata: {%s}, status: {%s}}", c.metadata, c.status), &obj); err != nil {
			t.Fatal(err)
		}
		live, _ := mirror.Trim(&obj, mirror.Whole)
		ref := manifest.Ref{APIVersion: "db.io/v1", Kind: "Db", Name: live.Name}
		child, got := Assess(ref, live, nil), "healthy"
		if child.ApplyRule(t.Context(), rules, ref, live); child.Problem != nil {
			got = fmt.Sprint(child.Problem.Reason, ": ", child.Problem.Message)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("{%s} {%s} is %q, want %q", c.metadata, c.status, got, c.want)
		}
	}
}
