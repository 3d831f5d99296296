package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestLeftoversAreWhatHelmWouldRemove(t *testing.T) {
	var allowed lasting
	err := allowed.addRelease(release{
		Manifest: `---
{kind: Secret, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
---
{kind: List, metadata: {annotations: {helm.sh/resource-policy: keep}}, items: [{kind: Secret, metadata: {name: listed}}]}
---
{kind: Secret, metadata: {name: plain}}
---
{kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}`,
		Hooks: []hook{
			{Manifest: "{kind: Job, metadata: {generateName: lasting-}}", Events: []string{"pre-install"}},
			{Manifest: "{kind: Job, metadata: {name: brief}}", Events: []string{"pre-install"}, DeletePolicies: []string{"hook-succeeded"}},
			{Manifest: "{kind: Pod, metadata: {name: test}}", Events: []string{"test"}},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	// Each entry is a kind, a name that also serves as the UID, and any owner.
	censusOf := func(entries ...string) census {
		found := census{}
		for _, entry := range entries {
			fields := strings.Fields(entry)
			obj := metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{Kind: fields[0]}, ObjectMeta: metav1.ObjectMeta{Name: fields[1]}}
			for _, owner := range fields[2:] {
				obj.OwnerReferences = append(obj.OwnerReferences, metav1.OwnerReference{UID: types.UID(owner)})
			}
			found[types.UID(obj.Name)] = obj
		}
		return found
	}
	after := censusOf("Namespace old", "Event e", "Secret kept", "Secret listed", "Secret plain", "Secret record",
		"PersistentVolumeClaim data-db-0", "PersistentVolumeClaim other", "Job lasting-x", "Pod lasting-x-y lasting-x",
		"Job brief", "Pod test", "Pod orphan gone", "ConfigMap cycle cycle")
	want := []string{"ConfigMap cycle", "Job brief", "PersistentVolumeClaim other", "Pod orphan", "Pod test", "Secret plain", "Secret record"}
	if diff := cmp.Diff(want, leftovers(censusOf("Namespace old"), after, allowed)); diff != "" {
		t.Error(diff)
	}
}
