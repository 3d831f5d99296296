package health

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

func TestAssess(t *testing.T) {
	const (
		onDelete = "apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 1, updateStrategy: {type: OnDelete}}, "
		daemons  = "apiVersion: apps/v1, kind: DaemonSet, spec: {updateStrategy: {type: OnDelete}}, "
		paused   = "apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1, paused: true}, "
		claim    = "apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}, "
		rollout  = "apiVersion: argoproj.io/v1alpha1, kind: Rollout, "
	)
	for name, c := range map[string]struct {
		fields  string
		healthy bool
	}{
		"OnDelete with no ready pod":        {onDelete + "status: {observedGeneration: 2, replicas: 1}", false},
		"OnDelete with an old pod":          {onDelete + "status: {observedGeneration: 2, readyReplicas: 1, updatedReplicas: 0}", true},
		"OnDelete, not yet seen":            {onDelete + "status: {observedGeneration: 1, readyReplicas: 1}", false},
		"OnDelete daemons that are old":     {daemons + "status: {observedGeneration: 2, desiredNumberScheduled: 2, numberReady: 2}", true},
		"OnDelete daemons, one down":        {daemons + "status: {observedGeneration: 2, desiredNumberScheduled: 2, numberReady: 1}", false},
		"paused with old pods":              {paused + "status: {observedGeneration: 2, readyReplicas: 1, updatedReplicas: 0}", true},
		"paused with none":                  {paused + "status: {observedGeneration: 2}", false},
		"a suspended Job":                   {"apiVersion: batch/v1, kind: Job, spec: {suspend: true}", true},
		"a claim that waits for a pod":      {claim + "spec: {storageClassName: late}", true},
		"a claim that should bind at once":  {claim + "spec: {storageClassName: eager}", false},
		"a claim whose pod has come":        {claim + "spec: {storageClassName: late}, metadata: {annotations: {" + selectedNode + ": a}}", false},
		"a generation as text":              {rollout + "status: {observedGeneration: '2'}", true},
		"an older generation as text":       {rollout + "status: {observedGeneration: '1'}", false},
		"a hash in place of the generation": {rollout + "status: {observedGeneration: 5c6f8d9b7}", true},
	} {
		t.Run(name, func(t *testing.T) {
			var obj unstructured.Unstructured
			if err := yaml.Unmarshal([]byte("{"+c.fields+"}"), &obj); err != nil {
				t.Fatal(err)
			}
			obj.SetGeneration(2)
			live, err := mirror.Trim(&obj, mirror.Whole)
			if err != nil {
				t.Fatal(err)
			}
			got := Assess(manifest.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind()}, live, func(class string) bool { return class == "late" })
			if (got.Problem == nil) != c.healthy {
				t.Errorf("the problem is %v", got.Problem)
			}
		})
	}
}
