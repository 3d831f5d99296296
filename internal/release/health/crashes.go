package health

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/webapp-operator/internal/cluster/manifest"
)

// Crash is a container that has ended although it is meant to run.
type Crash struct {
	Pod       manifest.Ref
	Labels    map[string]string
	Container string
	// Count is how often it has ended, and At and Exit when and how it last did.
	Count int
	At    time.Time
	Exit  string
	// Ready is whether it has recovered for now.
	Ready bool
	// Keepable is whether its pod can be kept for its log: the container is down and has run, and its controller makes pods under new names.
	Keepable bool
}

// Crashes returns those of the pods that were made since a time, the most frequent first.
func Crashes(pods []corev1.Pod, since time.Time) (crashes []Crash) {
	for i := range pods {
		pod := &pods[i]
		if pod.CreationTimestamp.Time.Before(since.Truncate(time.Second)) || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		for _, c := range containerStatuses(pod) {
			exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
			if exit == nil || isDone(pod, c) || isLossOfNode(exit) {
				continue
			}
			crash := Crash{
				Pod: manifest.Ref{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}, Labels: pod.Labels,
				Container: c.Name, Count: int(c.RestartCount), At: exit.FinishedAt.Time, Exit: DescribeExit(exit), Ready: c.Ready,
			}
			if c.State.Running == nil {
				crash.Count++
				crash.Keepable = exit.Reason != startError && cmp.Or(metav1.GetControllerOfNoCopy(pod), &metav1.OwnerReference{}).Kind == "ReplicaSet"
			}
			crashes = append(crashes, crash)
		}
	}
	slices.SortStableFunc(crashes, func(a, b Crash) int { return b.Count - a.Count })
	return crashes
}

// isDone reports whether a container is an init container that has done its work.
func isDone(pod *corev1.Pod, c corev1.ContainerStatus) bool {
	isInit := slices.ContainsFunc(pod.Spec.InitContainers, func(spec corev1.Container) bool { return spec.Name == c.Name && spec.RestartPolicy == nil })
	return isInit && c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

// isLossOfNode reports whether the runtime lost track of a container, as it does when its node restarts.
func isLossOfNode(exit *corev1.ContainerStateTerminated) bool {
	return exit.Reason == "Unknown" || exit.Reason == "ContainerStatusUnknown"
}
