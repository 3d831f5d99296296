package hook

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/release/record"
)

func TestHandlingOfAnObjectThatIsInTheWay(t *testing.T) {
	owner := manifest.Owner{GVK: schema.GroupVersionKind{Kind: "App"}, NamespacedName: types.NamespacedName{Namespace: "ns", Name: "app"}}
	job, claim := manifest.Ref{APIVersion: "batch/v1", Kind: "Job"}, manifest.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
	for name, c := range map[string]struct {
		ref    manifest.Ref
		action record.Action
		policy record.Policy
		// stamp is empty for an object that the helm CLI left.
		stamp string
		want  handling
	}{
		"this step made it":                      {ref: job, action: record.Install, stamp: "now-pre-install", want: pickUp},
		"an earlier attempt's Job":               {ref: job, action: record.Install, policy: record.Policy{OnSuccess: true}, stamp: "old-pre-install", want: replace},
		"this attempt's, at another event":       {ref: claim, action: record.Install, stamp: "now-post-install", want: replace},
		"an earlier install's claim":             {ref: claim, action: record.Install, stamp: "old-pre-install", want: takeBack},
		"that of this resource's failed install": {ref: claim, action: record.Install, stamp: "failed-pre-install", want: replace},
		"one that the chart asks to delete":      {ref: claim, action: record.Install, policy: record.Policy{BeforeCreation: true}, stamp: "old-pre-install", want: replace},
		"the helm CLI's":                         {ref: claim, action: record.Install, want: replace},
		"an upgrade follows Helm's default":      {ref: claim, action: record.Upgrade, stamp: "old-pre-upgrade", want: replace},
		"a policy that does not clear the way":   {ref: claim, action: record.Upgrade, policy: record.Policy{OnFailure: true}, stamp: "old-pre-upgrade", want: update},
		"a CRD is never deleted":                 {ref: manifest.Ref{Kind: "CustomResourceDefinition"}, action: record.Upgrade, policy: record.Policy{BeforeCreation: true}, want: update},
	} {
		live := &mirror.Object{}
		if c.stamp != "" {
			live.Annotations = owner.Annotations()
			metav1.SetMetaDataAnnotation(&live.ObjectMeta, annotation.Attempt, c.stamp)
		}
		runner := &Runner{Owner: owner, History: record.History{{Note: &record.Note{Attempt: "failed"}}}, Note: &record.Note{Attempt: "now", Action: c.action}}
		s := step{Object: manifest.Object{Ref: c.ref}, hook: record.Hook{Delete: c.policy}, phase: PhaseOf(c.action, c.action.Before())}
		if got := runner.handlingOf(s, live); got != c.want {
			t.Errorf("%s: the handling is %d, want %d", name, got, c.want)
		}
	}
}

func TestAPointerToALogCanBeFoundAndTakenOut(t *testing.T) {
	for _, ref := range []manifest.Ref{{APIVersion: "batch/v1", Kind: "Job", Namespace: "ns", Name: "a.b"}, {APIVersion: "v1", Kind: "Pod", Namespace: "ns", Name: "a"}} {
		message := "Hook " + ref.String() + " failed. See: " + LogsCommand(ref) + ". Try again"
		if got, _ := status.LogIn(message); got != (status.Log{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}) {
			t.Errorf("%q points to %v", message, got)
		}
		if got, want := status.WithoutLogHint(message), "Hook "+ref.String()+" failed. Try again"; got != want {
			t.Errorf("without the hint it is %q, want %q", got, want)
		}
	}
}
