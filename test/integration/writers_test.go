package integration

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestThawedLeaderWritesNothing(t *testing.T) {
	w := newSpace(t)
	config := harness.Config{Watches: watch("Widget", rawChart()), Args: []string{"--leader-elect", "--leader-election-id=operator", "--leader-election-namespace", w.Namespace}}
	leader := w.StartOperator(config)
	ref := w.deploy("app", values{"value": "old"}, hookTemplate("pre-upgrade"), configMapTemplate)
	w.AwaitEvents("Installed", 1)
	leader.AwaitIdle(1)
	jobs := w.followJobs("app")

	leader.Freeze()
	w.StartOperator(config)
	w.upgrade(ref, values{"value": "new"})
	// It wakes to an edit that it takes for new, and to drift.
	w.Delete(configMap("app"))
	leader.TakeRequests()
	leader.Thaw()
	leader.AwaitLog("leader election lost")

	isOfElection := func(r harness.Request) bool {
		return strings.Contains(r.Path, "/leases") || strings.HasSuffix(r.Path, "/events")
	}
	w.expectNone("writes without the Lease", slices.DeleteFunc(leader.TakeWrites(), isOfElection))
	w.AwaitField(configMap("app"), "data.value", "new")
	w.expect("the hooks", jobs(), "hook")
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
}

func TestSecondOperatorYieldsUntilTheFirstIsGone(t *testing.T) {
	w := newSpace(t)
	start := func(name string) *harness.Operator {
		return w.StartOperator(harness.Config{
			Watches: watch("Widget", rawChart(), "overrideValues: {value: "+name+"}"),
			Args:    []string{"--leader-elect", "--leader-election-id", name, "--leader-election-namespace", w.Namespace},
		})
	}
	first := start("first")
	ref := w.deploy("app", nil, configMapTemplate)
	second := start("second")
	w.awaitEventAbout(ref, status.ConditionContested, "stays with the operator with the Lease "+w.Namespace+"/first, and the operator with the Lease "+w.Namespace+"/second")
	w.upgrade(ref, values{"other": "edit"})
	second.Pass(ref)
	found, _ := w.Status(ref)
	w.expect("whether it is Contested", meta.IsStatusConditionTrue(found.Conditions, status.ConditionContested), true)
	w.expect("the history", w.History("app"), "1:superseded 2:deployed")
	w.expect("the second's actions", second.Metric("helm_operator_actions_total"), 0)

	// Without the answer, the second asks again at once and not in five minutes.
	first.Kill()
	w.patchSubresource(ref, "status", `{"status":{"conditions":[]}}`)
	w.AwaitField(configMap("app"), "data.value", "second")
	w.expect("the condition", messageOf(w.AwaitReason(ref, status.Healthy), status.ConditionContested), "")
}

func TestOperatorsWithoutAReleaseDoNotFightOverStatus(t *testing.T) {
	w := newSpace(t)
	var operators []*harness.Operator
	for _, name := range []string{"first", "second"} {
		operators = append(operators, w.StartOperator(harness.Config{Watches: watch("Widget", rawChart(), "overrideValues: {value: "+name+"}")}))
	}
	w.AwaitReason(w.create("app", nil, `{{ fail .Values.value }}`), status.ReleaseFailed)
	for _, operator := range operators {
		operator.AwaitLog("A step failed")
		operator.AwaitIdle(1)
	}
}
