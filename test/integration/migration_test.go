package integration

import (
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

func TestWebAppMigratesOnceAndStaysHardened(t *testing.T) {
	w := newSpace(t)
	w.operator = w.StartOperator(harness.Config{})
	migration := values{"command": []string{"migrate"}}
	// deploy returns a WebApp that has migrated once, and a function that counts its migrations.
	deploy := func(w world, name string) (harness.Ref, func() int) {
		jobs := w.followJobs(name)
		ref := w.createAs(webApp(name), nil, values{"image": "app:1", "replicas": 1, "migration": migration})
		w.AwaitReason(ref, status.Healthy)
		return ref, func() int { return len(strings.Fields(jobs())) }
	}
	// expireJobs does what the Jobs' TTL would.
	expireJobs := func(w world, ref harness.Ref) {
		w.Must(w.Client.DeleteAllOf(w.T.Context(), &batchv1.Job{}, client.InNamespace(w.Namespace),
			client.MatchingLabels{"app.kubernetes.io/instance": ref.Name}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		w.operator.Pass(ref)
	}

	w.scenario("after a rollback with its Job gone", func(w world) {
		ref, migrations := deploy(w, "undone")
		// No node fits the new pods. The migration's pod takes no pod affinity, and runs.
		const unschedulable = `{"podAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"zone","labelSelector":{"matchLabels":{"app":"absent"}}}]}}`
		w.Patch(ref, fmt.Sprintf(`{"metadata":{"annotations":{%q:"1ms"}},"spec":{"image":"app:2","scheduling":{"affinity":%s}}}`, annotation.ProgressDeadline, unschedulable))
		w.AwaitReason(ref, status.RolledBack)
		w.AwaitHistory(ref.Name, "1:superseded 2:superseded 3:deployed")
		w.expect("the migrations of both images", migrations(), 2)
		expireJobs(w, ref)

		w.Annotate(ref, annotation.ProgressDeadline, "")
		w.upgrade(ref, values{"scheduling": nil})
		w.expectField(deployment(ref.Name), "spec.template.spec.containers.0.image", "app:2")
		w.expect("the migrations", migrations(), 2)
	})

	w.scenario("after it was removed and added again", func(w world) {
		ref, migrations := deploy(w, "readded")
		w.upgrade(ref, values{"migration": nil})
		expireJobs(w, ref)
		w.upgrade(ref, values{"migration": migration})
		w.expect("the migrations of one image", migrations(), 1)
		w.upgrade(ref, values{"image": "app:2"})
		w.expect("the migrations of two images", migrations(), 2)
	})

	w.scenario("its token is not mounted again by removing the false", func(w world) {
		ref := w.createAs(webApp("hardened"), nil, values{"image": "app:1", "replicas": 1})
		w.AwaitReason(ref, status.Healthy)
		w.Patch(core("ServiceAccount", ref.Name), `{"automountServiceAccountToken":null}`)
		w.AwaitField(core("ServiceAccount", ref.Name), "automountServiceAccountToken", "false")
		w.Patch(deployment(ref.Name), `{"spec":{"template":{"spec":{"automountServiceAccountToken":null}}}}`)
		w.AwaitField(deployment(ref.Name), "spec.template.spec.automountServiceAccountToken", "false")
	})
}
