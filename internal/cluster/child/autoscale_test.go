package child

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/merge"
	"example.com/webapp-operator/internal/cluster/mirror"
)

const unset = -1

func withReplicas(count int64) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{}}
	if count != unset {
		obj.Object["spec"] = map[string]any{"replicas": count}
	}
	return obj
}

func TestKeepAutoscaledCount(t *testing.T) {
	target := []byte(`{"spec":{"scaleTargetRef":{"kind":"Deployment","name":"app"}}}`)
	plain := manifest.Object{Ref: manifest.Ref{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Name: "hpa"}, JSON: target}
	scaledObject := manifest.Object{Ref: manifest.Ref{APIVersion: "keda.sh/v1alpha1", Kind: "ScaledObject", Name: "so"}, JSON: []byte(`{"spec":{"scaleTargetRef":{"name":"app"}}}`)}
	live := []*mirror.Object{{ObjectMeta: metav1.ObjectMeta{Name: "hpa"}, JSON: target}}
	own, dropped, keda := Manifests{Present: []manifest.Object{plain}}, Manifests{Former: manifest.SetOf([]manifest.Object{plain})}, Manifests{Present: []manifest.Object{scaledObject}}

	for name, c := range map[string]struct {
		release                   Manifests
		autoscalers               []*mirror.Object
		stopped                   bool
		before, after, have, want int64
	}{
		"no autoscaler":                       {before: 1, after: 1, have: 4, want: 1},
		"the chart's own":                     {release: own, autoscalers: live, before: 1, after: 2, have: 4, want: 4},
		"someone else's":                      {autoscalers: live, before: 1, after: 1, have: 4, want: 4},
		"one that the upgrade drops":          {release: dropped, autoscalers: live, before: 1, after: 1, have: 4, want: 1},
		"the count is handed over":            {release: own, before: 6, after: unset, have: 6, want: 6},
		"a plain one never scales to zero":    {release: own, autoscalers: live, before: 2, after: 2, have: 0, want: 2},
		"KEDA does":                           {release: keda, before: 2, after: 2, have: 0, want: 0},
		"and from it":                         {autoscalers: live, before: 0, after: 0, have: 3, want: 3},
		"the manifest stops the workload":     {autoscalers: live, before: 2, after: 0, have: 4, want: 0},
		"and starts it":                       {autoscalers: live, before: 0, after: 2, have: 0, want: 2},
		"and starts it, without a count":      {release: own, before: 0, after: unset, have: 0, want: unset},
		"a stopped workload is kept that way": {autoscalers: live, stopped: true, before: 0, after: 0, have: 3, want: 0},
	} {
		t.Run(name, func(t *testing.T) {
			client := Client{AutoscalersIn: func(string) ([]*mirror.Object, error) { return c.autoscalers, nil }}
			in := merge.Input{Previous: []*unstructured.Unstructured{withReplicas(c.before)}, Desired: withReplicas(c.after), Live: withReplicas(c.have)}
			if c.stopped {
				in.Desired.SetAnnotations(map[string]string{annotation.Stopped: "true"})
			}
			err := client.KeepAutoscaledCount(manifest.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: "app"}, c.release, in)
			got, isSet := replicasOf(in.Desired)
			if !isSet {
				got = unset
			}
			if err != nil || got != c.want {
				t.Errorf("the count is %d, want %d; the error is %v", got, c.want, err)
			}
		})
	}
}
