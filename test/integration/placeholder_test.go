package integration

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

// awaitDrifted waits until a resource is Ready and tells of a difference, in a message that holds each fragment.
func (w world) awaitDrifted(ref harness.Ref, fragments ...string) {
	w.T.Helper()
	var found status.Status
	w.Eventually(func() error {
		found, _ = w.Status(ref)
		isTold := meta.IsStatusConditionTrue(found.Conditions, status.ConditionDrifted) && meta.IsStatusConditionTrue(found.Conditions, status.ConditionReady)
		return harness.Expect(fmt.Sprint("whether it is Ready and Drifted in ", found.Conditions), isTold, true)
	})
	for _, fragment := range fragments {
		w.expectContains("the condition Drifted", messageOf(found, status.ConditionDrifted), fragment)
	}
}

// expandClaim grows a claim, which nobody can undo.
func (w world) expandClaim(name string) {
	w.T.Helper()
	w.Patch(core("PersistentVolumeClaim", name), `{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}`)
}

func TestRepairTellsDriftFromWhatIsNone(t *testing.T) {
	w := newWorld(t, "driftIgnore: [{kind: ConfigMap, name: named-ignored, paths: [/data/value]}]")

	w.scenario("a false that was removed is restored", func(w world) {
		const pod = "spec.template.spec."
		ref := w.deploy("locked", nil, idleWorkload("Deployment", "", "automountServiceAccountToken: false", "securityContext: {allowPrivilegeEscalation: false}"))
		w.Patch(deployment("locked"), `{"spec":{"template":{"spec":{"automountServiceAccountToken":null}}}}`)
		w.AwaitField(deployment("locked"), pod+"automountServiceAccountToken", "false")
		w.Patch(deployment("locked"), `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:1"}]}}}}`)
		w.AwaitField(deployment("locked"), pod+"containers.0.securityContext.allowPrivilegeEscalation", "false")
		w.expect("the history", w.History(ref.Name), "1:deployed")
	})

	w.scenario("an empty list that denies all is restored", func(w world) {
		policy := harness.Ref{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy", Name: "deny"}
		w.deploy("deny", nil, `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny},
  spec: {podSelector: {}, policyTypes: [Ingress, Egress], ingress: [], egress: []}}`)
		for _, direction := range []string{"ingress", "egress"} {
			w.Patch(policy, `{"spec":{"`+direction+`":[{"ports":[{"port":80}]}]}}`)
			w.AwaitField(policy, "spec."+direction, "")
		}
	})

	w.scenario("a false that a custom resource's controller drops is no drift", func(w world) {
		w.put(definition("Toggle", "Namespaced", openSchema))
		ref := w.deploy("toggle", nil, "{apiVersion: test.example.com/v1, kind: Toggle, metadata: {name: toggle}, spec: {enabled: false, size: 1}}")
		w.Patch(custom("Toggle", "toggle"), `{"spec":{"enabled":null}}`)
		w.operator.Pass(ref)
		w.AwaitReason(ref, status.Healthy)
		w.expectField(custom("Toggle", "toggle"), "spec", "map[size:1]")
	})

	w.scenario("driftIgnore spares only the object that it names", func(w world) {
		w.deploy("named", values{"value": "ours"}, namedConfigMap("named-ignored", "a: b"), namedConfigMap("named-other", "a: b"))
		for _, name := range []string{"named-ignored", "named-other"} {
			w.Patch(configMap(name), `{"metadata":{"annotations":{"a":"changed"}},"data":{"value":"theirs"}}`)
			w.AwaitField(configMap(name), "metadata.annotations.a", "b")
		}
		w.expectField(configMap("named-ignored"), "data.value", "theirs")
		w.expectField(configMap("named-other"), "data.value", "ours")
	})
}

func TestWhatOthersAreMeantToSetStands(t *testing.T) {
	w := newWorld(t)
	// A repair of a label shows that the operator has seen the change before it, and must spare that change too.
	expectStands := func(w world, ref, child harness.Ref, patch, path, want string) {
		w.T.Helper()
		w.Patch(child, patch)
		w.operator.Pass(ref)
		w.Patch(child, `{"metadata":{"labels":{"value":"drifted"}}}`)
		w.AwaitField(child, "metadata.labels.value", "ours")
		w.AwaitReason(ref, status.Healthy)
		w.expectField(child, path, want)
	}

	w.scenario("an empty certificate", func(w world) {
		secret := core("Secret", "tls")
		ref := w.deploy("tls", values{"value": "ours"},
			withValueLabel(`{apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: "", tls.key: ""}}`))
		const want = "map[tls.crt:" + filled + " tls.key:" + filled + "]"
		expectStands(w, ref, secret, `{"data":{"tls.crt":"`+filled+`","tls.key":"`+filled+`"}}`, "data", want)
		w.upgrade(ref, values{"value": "new"})
		w.expectField(secret, "data", want)
	})

	w.scenario("a CA bundle of one newline", func(w world) {
		// A webhook without rules is never called.
		webhooks := func(bundle string) string {
			return fmt.Sprintf(`[{"name":"idle.test.example.com","admissionReviewVersions":["v1"],"sideEffects":"None",
  "clientConfig":{"caBundle":%q,"service":{"name":"idle","namespace":%q}}}]`, bundle, w.Namespace)
		}
		child := harness.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration", Name: w.Namespace}
		ref := w.deploy("bundle", values{"value": "ours"}, withValueLabel(fmt.Sprintf(
			"{apiVersion: %s, kind: %s, metadata: {name: %s}, webhooks: %s}", child.APIVersion, child.Kind, child.Name, webhooks("Cg=="))))
		expectStands(w, ref, child, `{"webhooks":`+webhooks(filled)+`}`, "webhooks.0.clientConfig.caBundle", filled)
	})

	w.scenario("a pull secret that the platform appends", func(w world) {
		account := core("ServiceAccount", "pull")
		ref := w.deploy("pull", values{"value": "ours"}, withValueLabel("{apiVersion: v1, kind: ServiceAccount, metadata: {name: pull}, imagePullSecrets: [{name: ours}]}"))
		expectStands(w, ref, account, `{"imagePullSecrets":[{"name":"ours"},{"name":"platform"}]}`, "imagePullSecrets", "[map[name:ours] map[name:platform]]")
		// The chart's own entry is still defended.
		w.Patch(account, `{"imagePullSecrets":[{"name":"platform"}]}`)
		w.Eventually(func() error {
			return harness.Expect("whether the chart's entry is back", strings.Contains(w.Field(account, "imagePullSecrets"), "name:ours"), true)
		})
	})

	w.scenario("a rotated password that the chart keeps by lookup", func(w world) {
		secret := core("Secret", "rotated")
		ref := w.deploy("rotated", values{"value": "ours"}, withValueLabel(`
apiVersion: v1
kind: Secret
metadata: {name: rotated}
data: {password: {{ lookup "v1" "Secret" .Release.Namespace "rotated" | dig "data" "password" (randAlpha 20 | b64enc) }}}`))
		expectStands(w, ref, secret, `{"data":{"password":"`+filled+`"}}`, "data.password", filled)
		w.upgrade(ref, values{"value": "new"})
		w.expectField(secret, "data.password", filled)
	})

	// KEDA copies the labels and annotations of a chart's ScaledObject to the autoscaler that it makes.
	// This autoscaler gets no metrics, so the test does the scaling.
	scale := func(w world, name, template string, counts ...string) {
		w.put(fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keda-hpa-%[1]s
  labels: {app.kubernetes.io/managed-by: keda-operator, helm.sdk.operatorframework.io/chart: raw, scaledobject.keda.sh/name: %[1]s}
  annotations: {meta.helm.sh/release-name: %[1]s, meta.helm.sh/release-namespace: %[2]s}
  ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: %[1]s, uid: %[2]s-%[1]s, controller: true}]
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, maxReplicas: 9}`, name, w.Namespace))
		ref := w.deploy(name, values{"value": "old"}, withValueLabel(template))
		for _, replicas := range counts {
			w.patchSubresource(deployment(name), "scale", `{"spec":{"replicas":`+replicas+`}}`)
			w.AwaitField(ref, "status.readyReplicas", replicas)
			w.upgrade(ref, values{"value": "at-" + replicas})
			w.expectField(deployment(name), "spec.replicas", replicas)
		}
		w.expect("the repairs", len(w.eventsAbout(ref, "DriftRepaired")), 0)
	}
	w.scenario("replicas that KEDA raises and takes to zero", func(w world) { scale(w, "up", deploymentTemplate, "2", "0") })
	w.scenario("replicas that KEDA raises from zero", func(w world) { scale(w, "woken", idleWorkload("Deployment", "", "", ""), "1") })
}

func TestDifferenceThatCannotBeUndoneIsNotFought(t *testing.T) {
	w := newWorld(t)
	mutateJob := func(w world, name, path string, value any) {
		w.admit(job(name), "CREATE", func(admission.Request) admission.Response {
			return admission.Patched("", webhook.JSONPatchOp{Operation: "add", Path: path, Value: value})
		})
	}

	w.scenario("a claim is expanded", func(w world) {
		ref := w.deploy("grown", nil, claimOfClass(w.classWithVolume("grown")))
		w.expandClaim("grown")
		w.awaitDrifted(ref, "PersistentVolumeClaim grown", "storage")

		// The condition goes once the chart agrees.
		w.upgrade(ref, nil, strings.Replace(claimOfClass(w.Namespace+"-grown"), "1Gi", "2Gi", 1))
		w.Eventually(func() error {
			found, _ := w.Status(ref)
			return harness.Expect("whether it is Drifted", meta.IsStatusConditionTrue(found.Conditions, status.ConditionDrifted), false)
		})
	})

	w.scenario("a webhook rewrites a Job's image when it is created", func(w world) {
		mutateJob(w, "mirrored-hook", "/spec/template/spec/containers/0/image", "mirror/hook:1")
		jobs := w.followJobs("mirrored")
		w.awaitDrifted(w.create("mirrored", nil, plainJob()), "Job mirrored-hook", "image")
		w.expect("the Jobs", jobs(), "hook")
	})

	w.scenario("a policy gives a Job a TTL", func(w world) {
		mutateJob(w, "brief-hook", "/spec/ttlSecondsAfterFinished", 0)
		jobs := w.followJobs("brief")
		ref := w.create("brief", values{"manual": true}, plainJob())
		w.AwaitHistory("brief", "1:deployed")
		w.exitHook("brief", 0)
		w.AwaitGone(job("brief-hook"))
		w.AwaitReason(ref, status.Healthy)
		w.operator.Pass(ref)
		w.expect("the Jobs", jobs(), "hook")
		w.operator.Restart()
		w.operator.Pass(ref)
		w.expect("the Jobs after a restart", jobs(), "hook")
		w.AwaitReason(ref, status.Healthy)
	})
}
