package webapp

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/webapp-operator/internal/base/status"
)

// appOf returns a WebApp of generation 2 that has been asked to sync, from the further fields of its parts.
func appOf(t *testing.T, metadata, spec, state string) *app {
	t.Helper()
	var obj unstructured.Unstructured
	text := fmt.Sprintf(`{apiVersion: myapp.example.com/v1, kind: WebApp, spec: {%s}, status: {%s},
  metadata: {name: shop, namespace: team, generation: 2, %s}}`, spec, state, metadata)
	a, err := parse(&obj, yaml.Unmarshal([]byte(text), &obj))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func ready(phase status.Phase, reason status.Reason, more string) string {
	holds := map[bool]string{true: "True", false: "False"}[phase == status.Running]
	return fmt.Sprintf(`phase: %s, conditions: [{type: Ready, status: %q, reason: %s, message: why}, %s], `, phase, holds, reason, more)
}

func TestJudge(t *testing.T) {
	const (
		asked    = "annotations: {myapp.example.com/sync-at: new}"
		paused   = `annotations: {myapp.example.com/sync-at: new, myapp.example.com/paused: "true"}`
		deployed = "deployedRelease: {name: shop, revision: 3}, "
		current  = "observedGeneration: 2, lastSyncAt: new"
		stop     = "stopped: true"
	)
	healthy, held := ready(status.Running, status.Healthy, "")+deployed, ready(status.Failed, status.HookFailed, "")+deployed
	for name, c := range map[string]struct {
		metadata, spec, state string
		goal                  goal
		want                  verdict
	}{
		"unseen":                            {asked, "", "observedGeneration: -1", goal{}, pending},
		"healthy":                           {asked, "", healthy + current, goal{}, succeeded},
		"healthy with the last spec":        {asked, "", healthy + "observedGeneration: 1, lastSyncAt: new", goal{}, pending},
		"healthy with the last Secret":      {asked, "", healthy + "observedGeneration: 2, lastSyncAt: old", goal{}, pending},
		"which a viewer cannot tell":        {asked, "", healthy + "observedGeneration: 2", goal{unsynced: true}, succeeded},
		"the request was taken away":        {"", "", healthy + "observedGeneration: 2", goal{}, pending},
		"on trial":                          {asked, "", healthy + "lastHealthyRevision: 2, " + current, goal{trusted: true}, pending},
		"trusted":                           {asked, "", healthy + "lastHealthyRevision: 3, " + current, goal{trusted: true}, succeeded},
		"rolling":                           {asked, "", ready(status.Pending, status.Progressing, "") + current, goal{}, pending},
		"failed":                            {asked, "", held + current, goal{}, failed},
		"failed with the last spec":         {asked, "", held + "observedGeneration: 1, lastSyncAt: new", goal{}, pending},
		"failed with the last Secret":       {asked, "", held + "observedGeneration: 2, lastSyncAt: old", goal{}, pending},
		"held back by a pause":              {paused, "", ready(status.Pending, status.Paused, "") + current, goal{}, failed},
		"paused, with nothing to do":        {paused, "", healthy + current, goal{}, succeeded},
		"being deleted":                     {asked + `, deletionTimestamp: "2030-01-01T00:00:00Z"`, "", healthy + current, goal{}, failed},
		"stopped":                           {asked, stop, ready(status.Pending, status.Stopped, "") + deployed + current, goal{trusted: true}, succeeded},
		"stopped beside a failed deploy":    {asked, stop, held + current, goal{}, succeeded},
		"stopped beside a hung migration":   {asked, stop, ready(status.Pending, status.HookRunning, "") + deployed + current, goal{}, succeeded},
		"but for a worker":                  {asked, stop, held + "workers: [{name: queue, replicas: 1}], " + current, goal{}, pending},
		"stopped, and still being upgraded": {asked, stop, ready(status.Pending, status.Progressing, "") + deployed + current, goal{}, pending},
		"a stop that is refused":            {asked, stop, ready(status.Failed, status.HookFailed, `{type: Irreconcilable, status: "True"}`) + deployed + "replicas: 1, " + current, goal{}, failed},
		"a stop that is paused":             {paused, stop, held + "replicas: 1, " + current, goal{}, failed},
		"stopped, and never installed":      {asked, stop, ready(status.Failed, status.NameConflict, "") + current, goal{}, failed},
	} {
		if got := judge(appOf(t, c.metadata, c.spec, c.state), c.goal); got != c.want {
			t.Errorf("%s: the verdict is %s, want %s", name, got, c.want)
		}
	}
}
