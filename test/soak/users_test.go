//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

const (
	password   = "the-soak-password"
	definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: soaks.test.example.com}, spec: {
  group: test.example.com, scope: Namespaced, names: {kind: Soak, plural: soaks}, versions: [{name: v1, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
)

// fate is what the chart makes of a change.
type fate string

const (
	good     fate = "good"
	badImage fate = "bad-image"
	badHook  fate = "bad-hook"
	conflict fate = "conflict"
)

// outcomes holds the reasons in which each fate may settle. A bad image stays if no revision was ever healthy.
var outcomes = map[fate][]status.Reason{
	good: {status.Healthy}, badImage: {status.RolledBack, status.ProgressDeadlineExceeded}, badHook: {status.HookFailed}, conflict: {status.NameConflict},
}

// change is one spec. No two have the same name.
type change struct {
	name string
	fate fate
	// repeats is how often it may be deployed again, because someone took the release elsewhere with the helm CLI.
	repeats int
}

type app struct {
	*harness.Space
	name            string
	latest, earlier *change
}

func (a *app) ref() harness.Ref { return a.child("test.example.com/v1", "Soak") }

func (a *app) child(apiVersion, kind string) harness.Ref {
	return harness.Ref{APIVersion: apiVersion, Kind: kind, Name: a.name}
}

// users plays everyone who works with the resources.
type users struct {
	random *rand.Rand
	spaces []*harness.Space
	apps   []*app
	serial int
	did    map[string]int

	// mu guards the changes, which the witness reads.
	mu      sync.Mutex
	changes map[string]*change
}

func newUsers(t *testing.T, random *rand.Rand) *users {
	u := &users{random: random, spaces: []*harness.Space{env.NewSpace(t), env.NewSpace(t), env.NewSpace(t)}, did: map[string]int{}, changes: map[string]*change{}}
	u.spaces[0].Apply(definition)
	for _, space := range u.spaces {
		space.Apply("{apiVersion: v1, kind: Secret, metadata: {name: shared}, stringData: {password: " + password + "}}\n---\n" +
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: stranger}}")
	}
	return u
}

func (u *users) act() {
	if len(u.apps) < *apps {
		u.create()
		return
	}
	actions := []struct {
		name   string
		weight int
		do     func(*app)
	}{
		{"good edits", 8, func(a *app) { u.edit(a, good) }},
		{"bad images", 2, func(a *app) { u.edit(a, badImage) }},
		{"failing hooks", 2, func(a *app) { u.edit(a, badHook) }},
		{"name conflicts", 1, func(a *app) { u.edit(a, conflict) }},
		{"drifts", 5, u.drift},
		{"deletions", 1, u.delete},
		{"helm tests", 1, func(a *app) { _, _ = a.Try("", "helm", "test", a.name) }}, // Like a rollback, it may lose a race with the operator.
		{"helm rollbacks", 1, u.rollBack},
	}
	var lots []int
	for i, action := range actions {
		lots = append(lots, slices.Repeat([]int{i}, action.weight)...)
	}
	action := actions[lots[u.random.IntN(len(lots))]]
	u.did[action.name]++
	action.do(u.apps[u.random.IntN(len(u.apps))])
}

// next gives an app a new change, and returns the JSON that asks for it.
func (u *users) next(a *app, as fate) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.serial++
	a.latest, a.earlier = &change{name: fmt.Sprint("change", u.serial), fate: as}, a.latest
	u.changes[a.latest.name] = a.latest
	// Only a bad image gets a short deadline, so that a slow machine undoes no good one.
	deadline := map[bool]string{true: "2s", false: "1h"}[as == badImage]
	return fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}},"spec":{"change":%q,"fate":%q}}`, annotation.ProgressDeadline, deadline, a.latest.name, as)
}

func (u *users) changeNamed(name string) change {
	u.mu.Lock()
	defer u.mu.Unlock()
	return *u.changes[name]
}

func (u *users) create() {
	a := &app{Space: u.spaces[u.random.IntN(len(u.spaces))], name: fmt.Sprint("app", u.serial)}
	u.next(a, good)
	resource := a.Object(a.ref())
	resource.Object["spec"] = map[string]any{"change": a.latest.name, "fate": string(good)}
	a.Eventually(func() error { return a.Client.Create(a.T.Context(), resource) })
	u.apps = append(u.apps, a)
	u.did["creations"]++
}

func (u *users) edit(a *app, as fate) { a.Patch(a.ref(), u.next(a, as)) }

func (u *users) drift(a *app) {
	configMap, workload := a.Object(a.child("v1", "ConfigMap")), a.Object(a.child("apps/v1", "Deployment"))
	var err error
	switch ctx := a.T.Context(); u.random.IntN(4) {
	case 0:
		err = a.Client.Patch(ctx, configMap, client.RawPatch(types.MergePatchType, []byte(`{"data":{"change":"drifted"}}`)))
	case 1:
		err = a.Client.Patch(ctx, workload, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":2}}`)))
	case 2:
		err = a.Client.Delete(ctx, configMap)
	default:
		err = a.Client.Delete(ctx, a.Object(a.child("rbac.authorization.k8s.io/v1", "ClusterRole")))
	}
	a.Must(client.IgnoreNotFound(err))
}

// rollBack has Helm make the deployed revision again. Helm's own default, the revision before, may be one that never served.
func (u *users) rollBack(a *app) {
	shown, _ := a.Status(a.ref())
	if shown.Ready().Reason != string(status.Healthy) {
		return
	}
	u.mu.Lock()
	if a.latest.repeats++; a.earlier != nil {
		a.earlier.repeats++
	}
	u.mu.Unlock()
	_, _ = a.Try("", "helm", "rollback", a.name, fmt.Sprint(shown.DeployedRelease.Revision))
}

func (u *users) delete(a *app) {
	policy := []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}[u.random.IntN(2)]
	// The precondition keeps the delete from overtaking the finalizer, which Kubernetes would then ignore.
	a.Eventually(func() error {
		resource := a.Get(a.ref())
		return a.Client.Delete(a.T.Context(), resource, client.PropagationPolicy(policy), client.Preconditions{ResourceVersion: new(resource.GetResourceVersion())})
	})
	u.apps = slices.DeleteFunc(u.apps, func(other *app) bool { return other == a })
}

func (u *users) deleteAll() {
	for len(u.apps) > 0 {
		u.delete(u.apps[0])
	}
}

// awaitSettled waits until each resource says what its fate calls for, has one deployed revision at most, and if healthy has no drift.
func (u *users) awaitSettled() {
	for _, a := range u.apps {
		a.Eventually(func() error {
			shown, current := a.Status(a.ref())
			ready, history := shown.Ready(), a.History(a.name)
			deployed, serving := strings.Count(history, ":deployed"), a.Field(a.child("v1", "ConfigMap"), "data.change")
			isTended := a.latest.fate != good || deployed == 1 && serving == a.latest.name && a.Field(a.child("apps/v1", "Deployment"), "spec.replicas") == "1" &&
				a.Get(a.child("rbac.authorization.k8s.io/v1", "ClusterRole")) != nil
			if !current || !slices.Contains(outcomes[a.latest.fate], status.Reason(ready.Reason)) || deployed > 1 || strings.Count(history, "pending") > 0 || !isTended {
				return unsettled{a, fmt.Sprintf("is %s: %q (current: %t), serves %q, and has the history %s", ready.Reason, ready.Message, current, serving, history)}
			}
			return nil
		})
	}
}

// unsettled is an app that has not come to rest.
type unsettled struct {
	*app
	state string
}

// Error adds the workload as the cluster has it, which tells a status that is behind from a rollout that is stuck.
func (u unsettled) Error() string {
	workload, _ := u.Try("", "kubectl", "get", "deployment", u.name, "--output", "yaml")
	pods, _ := u.Try("", "kubectl", "get", "replicasets,pods", "--selector", "app="+u.name, "--output", "yaml")
	return fmt.Sprintf("%s with %+v %s\n%s%s", u.name, *u.latest, u.state, workload, pods)
}
