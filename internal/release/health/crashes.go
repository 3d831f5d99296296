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
	// Count is how often it has ended. Its last run to end began at Started, and At and Exit are when and how it ended.
	Count       int
	Started, At time.Time
	Exit        string
	// Ready is whether it has recovered for now, and Back when it was started again, if it has been.
	Ready bool
	Back  time.Time
	// Keepable is whether its pod can be kept for its log: the container is down and has run, and its controller makes pods under new names.
	Keepable bool
}

// loopLength is how often a container must have ended for that to be a loop. With the kubelet's
// backoff that takes over half a minute, which is time enough to wait for a database.
const loopLength = 4

// IsLoop reports whether the container is down, and plainly will not stay up.
func (c Crash) IsLoop() bool { return c.Count >= loopLength && !c.Ready }

// IsRepeatedSince reports whether the container has ended twice since a time: a run that began later followed the end of another.
func (c Crash) IsRepeatedSince(t time.Time) bool { return c.Count > 1 && c.Started.After(t) }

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
				Container: c.Name, Count: int(c.RestartCount), Started: exit.StartedAt.Time, At: exit.FinishedAt.Time, Exit: DescribeExit(exit), Ready: c.Ready,
			}
			if c.State.Running == nil {
				crash.Count++
				crash.Keepable = exit.Reason != startError && cmp.Or(metav1.GetControllerOfNoCopy(pod), &metav1.OwnerReference{}).Kind == "ReplicaSet"
			} else {
				crash.Back = c.State.Running.StartedAt.Time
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
