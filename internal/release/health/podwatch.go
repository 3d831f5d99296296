package health

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/cluster/mirror"
)

const deploymentRevision = "deployment.kubernetes.io/revision"

// PodQuery picks the pods of a workload's newest template.
type PodQuery struct {
	Namespace string
	Selector  labels.Selector
	Owner     types.UID
	// ReplicaSetRevision is set for a Deployment, whose pods belong to that ReplicaSet.
	ReplicaSetRevision string
	// Labels are those of the newest pods of other kinds.
	Labels labels.Set
}

// PodWatch mirrors one workload's pods. It is kept only while that workload is unhealthy.
type PodWatch struct {
	pods, replicaSets *mirror.Stream
}

// WatchPods starts a watch that calls onChange until it is closed.
func WatchPods(ctx context.Context, source mirror.Source, query PodQuery, onChange func()) (*PodWatch, error) {
	handler := func(_, _ *mirror.Object) { onChange() }
	shape := mirror.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: query.Namespace, Selector: query.Selector}
	pods, err := source.Open(ctx, shape, handler)
	if err != nil {
		return nil, err
	}
	watch := &PodWatch{pods: pods}
	if query.ReplicaSetRevision == "" {
		return watch, nil
	}
	shape.Resource = appsv1.SchemeGroupVersion.WithResource("replicasets")
	if watch.replicaSets, err = source.Open(ctx, shape, handler); err != nil {
		pods.Close()
		return nil, err
	}
	return watch, nil
}

// Close ends the watch.
func (w *PodWatch) Close() {
	w.pods.Close()
	if w.replicaSets != nil {
		w.replicaSets.Close()
	}
}

// IsClosed reports whether the watch has ended, as it does when the right to it goes.
func (w *PodWatch) IsClosed() bool {
	return w.pods.IsClosed() || w.replicaSets != nil && w.replicaSets.IsClosed()
}

// Pods returns the pods that query picks and that are not being deleted, by name.
func (w *PodWatch) Pods(query PodQuery) ([]corev1.Pod, error) {
	controller := query.Owner
	if replicaSet := w.newestReplicaSet(query); replicaSet != nil {
		controller = replicaSet.UID
	}
	var pods []corev1.Pod
	for _, obj := range w.pods.List(query.Namespace) {
		if obj.DeletionTimestamp != nil || !isControlledBy(obj, controller) || !query.Labels.AsSelectorPreValidated().Matches(labels.Set(obj.Labels)) {
			continue
		}
		var pod corev1.Pod
		if err := json.Unmarshal(obj.JSON, &pod); err != nil {
			return nil, err
		}
		pods = append(pods, pod)
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods, nil
}

// Rejection returns why the newest ReplicaSet cannot create pods, or "".
func (w *PodWatch) Rejection(query PodQuery) string {
	var replicaSet appsv1.ReplicaSet
	if obj := w.newestReplicaSet(query); obj == nil || json.Unmarshal(obj.JSON, &replicaSet) != nil {
		return ""
	}
	for _, condition := range replicaSet.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
			return condition.Message
		}
	}
	return ""
}

func (w *PodWatch) newestReplicaSet(query PodQuery) *mirror.Object {
	if w.replicaSets == nil {
		return nil
	}
	for _, replicaSet := range w.replicaSets.List(query.Namespace) {
		if isControlledBy(replicaSet, query.Owner) && replicaSet.Annotations[deploymentRevision] == query.ReplicaSetRevision {
			return replicaSet
		}
	}
	return nil
}

func isControlledBy(obj *mirror.Object, owner types.UID) bool {
	controller := metav1.GetControllerOfNoCopy(obj)
	return controller != nil && controller.UID == owner
}
