package cluster_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"example.com/webapp-operator/test/cluster"
)

func TestAddons(t *testing.T) {
	c, err := cluster.Start(t.Context(), cluster.Options{Addons: true})
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })
	admin := kubernetes.NewForConfigOrDie(c.Config)
	core := admin.CoreV1()

	t.Run("a pod with a claim, local disk and an init container runs to its end", func(t *testing.T) {
		_, err := core.PersistentVolumeClaims("default").Create(t.Context(), &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			},
		}, metav1.CreateOptions{})
		must(t, err)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "hook"}, Spec: podSpec}
		pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "app:1", Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("1Gi")},
		}}}
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
		_, err = core.Pods("default").Create(t.Context(), pod, metav1.CreateOptions{})
		must(t, err)
		eventually(t, "the pod succeeds", func(ctx context.Context) (bool, error) {
			pod, err := core.Pods("default").Get(ctx, "hook", metav1.GetOptions{})
			initialized := slices.ContainsFunc(pod.Status.InitContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated != nil })
			return pod.Status.Phase == corev1.PodSucceeded && initialized, err
		})
	})
	t.Run("a conversion webhook is not reached", func(t *testing.T) {
		// The webhook's URL is the API server's own, so even a call that got through would stay in this cluster.
		must(t, create(t, admin, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(converted, c.Config.Host)))
		eventually(t, "the call fails at the missing socket", func(context.Context) (bool, error) {
			err := create(t, admin, "/apis/example.com/v2/things", "{apiVersion: example.com/v2, kind: Thing, metadata: {name: a}}")
			return err != nil && strings.Contains(err.Error(), "no-egress.sock"), nil
		})
	})
}

const converted = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Thing, plural: things}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q}}}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}`

func create(t *testing.T, client kubernetes.Interface, path, manifest string) error {
	return client.CoreV1().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/yaml").Body([]byte(manifest)).Do(t.Context()).Error()
}
