//go:build upgrade

package upgrade

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/test/harness"
)

const (
	firstImage, secondImage, editedImage = "app:1", "app:2", "app:3"

	// Both charts put instanceLabel on their objects and pods.
	instanceLabel = "app.kubernetes.io/instance"
	// The simulated node leaves a pod that has manualLabel to the test.
	manualLabel = "test.example.com/manual"
)

// values is a spec, or a part of one.
type values = map[string]any

// app is one resource, as a subtest works on it.
type app struct {
	*harness.Space
	*member
	kind         kind
	ref          harness.Ref
	chartChanged bool
}

func (a app) deployment() harness.Ref {
	return harness.Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: a.name}
}

func (a app) service() harness.Ref {
	return harness.Ref{APIVersion: "v1", Kind: "Service", Name: a.name}
}

func (a app) clusterRole() harness.Ref {
	return harness.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: a.Namespace + "-" + a.name}
}

func merged(base values, parts []values) values {
	for _, part := range parts {
		maps.Copy(base, part)
	}
	return base
}

func (a app) encode(spec values) string {
	a.T.Helper()
	encoded, err := json.Marshal(spec)
	a.Must(err)
	return string(encoded)
}

// create makes the resource, with the first image unless the spec has another.
func (a app) create(annotations map[string]string, spec ...values) {
	a.T.Helper()
	obj := a.Object(a.ref)
	obj.SetAnnotations(annotations)
	obj.Object["spec"] = merged(values{"image": firstImage}, spec)
	a.Must(a.Client.Create(a.T.Context(), obj))
}

// deploy creates the resource, and waits until it is healthy.
func (a app) deploy(spec ...values) {
	a.T.Helper()
	a.create(nil, spec...)
	a.AwaitReason(a.ref, status.Healthy)
}

// helmInstall makes with the helm CLI the release that deploy would make.
func (a app) helmInstall(spec ...values) {
	a.T.Helper()
	_, err := a.Try(a.encode(merged(values{"image": firstImage}, spec)), "helm", "install", a.name, a.kind.releasedChart, "--values", "-")
	a.Must(err)
}

// change merges values into the spec.
func (a app) change(spec ...values) {
	a.T.Helper()
	a.Patch(a.ref, a.encode(values{"spec": merged(values{}, spec)}))
}

func (a app) manualPods() []corev1.Pod {
	a.T.Helper()
	var pods corev1.PodList
	a.Must(a.Client.List(a.T.Context(), &pods, client.InNamespace(a.Namespace), client.MatchingLabels{instanceLabel: a.name, manualLabel: "true"}))
	return pods.Items
}

// setHookPod plays the kubelet for the manual pod of a hook that has not ended.
func (a app) setHookPod(phase corev1.PodPhase) {
	a.T.Helper()
	container := map[corev1.PodPhase]corev1.ContainerState{
		corev1.PodRunning:   {Running: &corev1.ContainerStateRunning{}},
		corev1.PodSucceeded: {Terminated: &corev1.ContainerStateTerminated{}},
		corev1.PodFailed:    {Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}},
	}[phase]
	a.Eventually(func() error {
		for _, pod := range a.manualPods() {
			isLive := pod.Status.Phase == corev1.PodPending || pod.Status.Phase == corev1.PodRunning
			if isLive && pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
				pod.Status = corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, State: container}}}
				return a.Client.Status().Update(a.T.Context(), &pod)
			}
		}
		return errors.New("no pod of a hook is waiting")
	})
}

// awaitImage waits until the resource is healthy with this image. Meanwhile it hands every manual pod to the simulated node.
func (a app) awaitImage(image string) {
	a.T.Helper()
	unlabel := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, manualLabel))
	a.Eventually(func() error {
		for _, pod := range a.manualPods() {
			a.Must(client.IgnoreNotFound(a.Client.Patch(a.T.Context(), &pod, unlabel)))
		}
		live := a.Field(a.deployment(), imagePath)
		found, current := a.Status(a.ref)
		if ready := found.Ready(); live != image || !current || ready.Reason != string(status.Healthy) {
			return fmt.Errorf("the image is %q and the reason %s: %q (current: %t), want %q and Healthy", live, ready.Reason, ready.Message, current, image)
		}
		return nil
	})
	a.awaitRest(status.Healthy)
}

const imagePath = "spec.template.spec.containers.0.image"

// awaitRest waits for a reason, and until Kubernetes has nothing left to do for the Deployment, if there is one.
func (a app) awaitRest(reason status.Reason) {
	a.T.Helper()
	if reason == noResource {
		a.AwaitGone(a.ref)
	} else {
		a.AwaitReason(a.ref, reason)
	}
	a.Eventually(func() error {
		var d appsv1.Deployment
		if err := a.Client.Get(a.T.Context(), client.ObjectKey{Namespace: a.Namespace, Name: a.name}, &d); err != nil {
			return client.IgnoreNotFound(err)
		}
		want, s := *d.Spec.Replicas, d.Status
		if s.ObservedGeneration != d.Generation || s.Replicas != want || s.UpdatedReplicas != want || s.AvailableReplicas != want {
			return fmt.Errorf("the Deployment is still rolling out: %+v", s)
		}
		return nil
	})
}
