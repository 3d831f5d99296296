package webapp

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const badNight = `
observedGeneration: 2, phase: Failed, image: "shop:1", url: "https://shop.example.com/", replicas: 3, readyReplicas: 2, updatedReplicas: 1,
deployedRelease: {name: shop, revision: 3}, workers: [{name: queue, replicas: 2, readyReplicas: 2, updatedReplicas: 2}],
schedules: [{name: nightly, lastRun: {job: shop-nightly-1, time: "2030-01-01T03:00:00Z", outcome: Failed}}],
history: [{revision: 3, time: "2030-01-01T05:59:00Z", image: "shop:1", cause: rollback to revision 1, outcome: Succeeded},
  {revision: 2, time: "2030-01-01T05:58:00Z", image: "shop:2", cause: image changed, outcome: RolledBack, reason: CrashLooping},
  {revision: 1, time: "2030-01-01T00:00:00Z", outcome: Succeeded}],
conditions: [{type: Ready, status: "False", reason: RolledBack, message: "It kept\e[2J crashing. See: kubectl logs -n team shop-a -c app"},
  {type: Available, status: "True"}, {type: Routed, status: "True"}, {type: ScheduleFailed, status: "True", message: The last run failed}]`

var morning = time.Date(2030, 1, 1, 6, 0, 0, 0, time.UTC)

func TestScreen(t *testing.T) {
	const want = `WebApp:    shop in team
State:     Failed (RolledBack)
Version:   shop:1
URL:       https://shop.example.com/

Processes:
  web       2 of 3 ready, 1 of the newest version
  queue     2 of 2 ready
  nightly   0 3 * * *, last run failed 3h ago

What is wrong:
  It kept [2J crashing. See: kubectl logs -n team shop-a -c app
  The last run failed

What to do:
  Read the log of the newest version:
    kubectl webapp logs -n team shop --newest
  Try the same spec again:
    kubectl annotate webapp -n team shop --overwrite myapp.example.com/retry-at="$(date)"
  Go back to the last spec that worked:
    kubectl webapp rollback -n team shop
  Read the log of nightly:
    kubectl webapp logs -n team shop --process nightly
`
	a := appOf(t, "", `schedules: [{name: nightly, cron: "0 3 * * *"}]`, badNight)
	if diff := cmp.Diff(want, screen(summarise(a), morning)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoAdviceLeadsNowhere(t *testing.T) {
	for _, c := range []struct{ from, to, want, unwanted string }{
		{"image changed", "Secret db changed", "Correct the configuration, which deploys again: Secret db changed", "webapp rollback"},
		{"reason: RolledBack", "reason: InvalidAnnotation", "remove the annotation", "webapp rollback"},
		{"outcome: Failed", "outcome: Failed, reason: DeadlineExceeded", "Raise timeoutSeconds of nightly", "--process nightly"},
	} {
		got := screen(summarise(appOf(t, "", "", strings.Replace(badNight, c.from, c.to, 1))), morning)
		if !strings.Contains(got, c.want) || strings.Contains(got, c.unwanted) {
			t.Errorf("with %q, want %q and not %q in:\n%s", c.to, c.want, c.unwanted, got)
		}
	}
}

func TestHistoryTable(t *testing.T) {
	const want = `REVISION   AGE   IMAGE       OUTCOME                     CAUSE
3          60s   shop:1      Succeeded                   rollback to revision 1
2          2m    shop:2      RolledBack (CrashLooping)   image changed
1          6h    <unknown>   Succeeded                   <unknown>
`
	if diff := cmp.Diff(want, historyTable(appOf(t, "", "", badNight).Status.History, morning)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestKeeperOf(t *testing.T) {
	for metadata, want := range map[string]string{
		"labels: {app.kubernetes.io/instance: shop}":                                               "",
		"labels: {kustomize.toolkit.fluxcd.io/name: apps}":                                         "Flux",
		"labels: {helm.toolkit.fluxcd.io/name: apps}, annotations: {meta.helm.sh/release-name: a}": "Flux",
		"annotations: {meta.helm.sh/release-name: apps}":                                           "Helm",
		"managedFields: [{manager: argocd-controller}]":                                            "Argo CD",
	} {
		if got := keeperOf(appOf(t, metadata, "", "")); got != want {
			t.Errorf("%s: the keeper is %q, want %q", metadata, got, want)
		}
	}
}
