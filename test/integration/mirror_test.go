package integration

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestListWhoseSecondPageHasExpiredIsMadeWhole(t *testing.T) {
	w := newPrivateSpace(t)
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart())})
	ref := w.deploy("app", nil, configMapTemplate)
	w.AwaitEvents("Installed", 1)
	w.operator.Kill()
	// These fill the first page of records.
	for i := range 500 {
		w.Must(w.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Namespace: w.Namespace, Name: fmt.Sprint("a", i), Labels: map[string]string{"owner": "helm"},
		}}))
	}
	var expired atomic.Bool
	w.operator.Inject(func(r harness.Request) harness.Fault {
		if r.Query.Has("sendInitialEvents") {
			return harness.FailBefore // The list is then read in pages.
		}
		if r.Query.Has("continue") {
			expired.Store(true)
			return harness.Expire
		}
		return harness.NoFault
	})
	w.operator.TakeRequests()
	w.operator.Start()
	w.operator.Pass(ref)
	w.expect("whether a page expired", expired.Load(), true)
	w.expectNone("writes", w.operator.TakeWrites())
	w.expect("the actions", w.operator.Metric("helm_operator_actions_total"), 0)
}

func TestStreamsOfARemovedKindAreClosed(t *testing.T) {
	w := newPrivateSpace(t)
	w.Apply(definition("Gadget", "Namespaced", openSchema))
	w.operator = w.StartOperator(harness.Config{Watches: watch("Widget", rawChart()) + watch("Gadget", rawChart())})
	const gadget = "{apiVersion: test.example.com/v1, kind: Gadget, metadata: {name: child, finalizers: []}}"
	ref := w.deploy("app", nil, gadget)
	w.upgrade(ref, nil, configMapTemplate)
	w.AwaitGone(custom("Gadget", "child"))

	isOfGadgets := func(r harness.Request) bool { return strings.HasSuffix(r.Path, "/gadgets") }
	w.Delete(harness.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "gadgets.test.example.com"})
	w.operator.AwaitLog("Waiting for the CRD")
	// One stream was of the resources, and one of the children.
	w.Eventually(func() error {
		return harness.Expect("the streams that were closed", strings.Count(w.operator.Log(), "is closed"), 2)
	})
	w.operator.TakeRequests()
	w.operator.Pass(ref)
	w.expect("whether it still asks for gadgets", slices.ContainsFunc(w.operator.TakeRequests(), isOfGadgets), false)

	w.Apply(definition("Gadget", "Namespaced", openSchema))
	w.upgrade(ref, nil, gadget)
	w.AwaitReason(w.createAs(custom("Gadget", "served"), nil, nil, configMapTemplate), status.Healthy)
}
