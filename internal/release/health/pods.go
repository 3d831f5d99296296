package health

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/webapp-operator/internal/base/status"
)

const (
	// probeGrace is how long a container may take to answer before its probe is said to fail.
	probeGrace = 15 * time.Second
	// mountGrace is how long a pod may take to mount its volumes before they are looked into.
	mountGrace = 5 * time.Second
)

// Examination is one look at a workload's pods.
type Examination struct {
	Now time.Time
	// WasCrashLooping keeps that verdict while a container is between two crashes.
	WasCrashLooping bool
	ProbeHint       string
	// Lacks says what a Secret or ConfigMap that a volume needs is missing, or "".
	Lacks func(namespace string, need Need) string
	// ProbeReport returns the kubelet's last word on a pod's failing probe, or "". It is asked of one pod at most.
	ProbeReport func(*corev1.Pod) string

	// Again is set to when time alone may change the verdict.
	Again time.Time
}

// Diagnose returns the gravest problem among the pods, or nil if they show none.
func (e *Examination) Diagnose(pods []corev1.Pod) *status.Problem {
	var worst *status.Problem
	for i := range pods {
		pod := &pods[i]
		if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		for _, container := range containerStatuses(pod) {
			worst = Worse(worst, e.container(pod, container))
		}
		worst = Worse(worst, unschedulable(pod))
		if worst == nil {
			worst = e.unmounted(pod)
		}
	}
	return worst
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// after reports whether t has passed, and otherwise asks to look again then.
func (e *Examination) after(t time.Time) bool {
	if !e.Now.Before(t) {
		return true
	}
	if e.Again.IsZero() || t.Before(e.Again) {
		e.Again = t
	}
	return false
}

func (e *Examination) container(pod *corev1.Pod, c corev1.ContainerStatus) *status.Problem {
	if c.Ready {
		return nil
	}
	if waiting := c.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return status.Failing(status.ImagePullFailed, "Image %s cannot be pulled: %s", specOf(pod, c.Name).Image, pullError(waiting.Message))
		case "CreateContainerConfigError":
			if strings.Contains(waiting.Message, "non-root") || strings.Contains(waiting.Message, "runAsNonRoot") {
				return status.Failing(status.PodsRejected, "Container %s may not start: %s", c.Name, waiting.Message)
			}
			return status.Waiting(status.ConfigMissing, "Container %s cannot start: %s", c.Name, waiting.Message)
		case "CreateContainerError":
			return status.Failing(status.Unhealthy, "Container %s cannot be created: %s", c.Name, waiting.Message)
		}
	}
	lastExit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	backingOff := c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
	if lastExit != nil && (backingOff || c.RestartCount > 0 && (c.State.Terminated != nil || e.WasCrashLooping)) {
		if lastExit.Reason == startError {
			return status.Failing(status.CrashLooping, "Container %s cannot be started: %s", c.Name, DescribeExit(lastExit)) // It has no log.
		}
		return status.Failing(status.CrashLooping, "Container %s keeps stopping, last with %s. See: kubectl logs -n %s %s -c %s --previous",
			c.Name, DescribeExit(lastExit), pod.Namespace, pod.Name, c.Name)
	}
	if c.State.Running != nil {
		return e.probe(pod, c)
	}
	return nil
}

// pullError strips what the kubelet adds while it backs off, so that the message holds still.
func pullError(message string) string {
	if _, cause, found := strings.Cut(message, ": ErrImagePull: "); found {
		return cause
	}
	return message
}

const startError = "StartError"

// startFault is the part of a runtime's long message that says why a program did not start. The rest may quote a variable's value.
var startFault = regexp.MustCompile(`(exec:? ["/]|chdir to cwd |error mounting ).*`)

// DescribeExit says how a container ended.
func DescribeExit(exit *corev1.ContainerStateTerminated) string {
	if fault := startFault.FindString(exit.Message); exit.Reason == startError && fault != "" {
		return fmt.Sprintf("exit code %d (%s: %s)", exit.ExitCode, exit.Reason, strings.TrimSuffix(fault, ": unknown"))
	}
	if exit.Reason == "OOMKilled" || exit.Reason == startError {
		return fmt.Sprintf("exit code %d (%s)", exit.ExitCode, exit.Reason)
	}
	return fmt.Sprintf("exit code %d", exit.ExitCode)
}

func specOf(pod *corev1.Pod, name string) corev1.Container {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.Name == name {
			return container
		}
	}
	return corev1.Container{}
}

func (e *Examination) probe(pod *corev1.Pod, c corev1.ContainerStatus) *status.Problem {
	spec := specOf(pod, c.Name)
	probe := spec.ReadinessProbe
	if spec.StartupProbe != nil && (c.Started == nil || !*c.Started) {
		probe = spec.StartupProbe
	}
	if probe == nil || !e.after(c.State.Running.StartedAt.Add(time.Duration(probe.InitialDelaySeconds)*time.Second+probeGrace)) {
		return nil
	}
	failure := describeProbe(spec, probe)
	if report := e.ProbeReport; report != nil {
		e.ProbeReport, failure = nil, failure+probeResult(report(pod))
	}
	return status.Waiting(status.ProbeFailing, "%s", strings.TrimSpace(fmt.Sprintf("Container %s runs, but %s. %s", c.Name, failure, e.ProbeHint)))
}

var probeStatus = regexp.MustCompile(`HTTP probe failed with statuscode: (\d{3})`)

// probeResult picks from the kubelet's report what happened. The report itself may hold a command's output, or a page.
func probeResult(report string) string {
	switch code := probeStatus.FindStringSubmatch(report); {
	case code != nil && code[1] == "400":
		return ": the status is 400, as from a server that does not know the Host header, which is the pod's address unless it is set"
	case code != nil:
		return ": the status is " + code[1]
	case strings.Contains(report, "connection refused"):
		return ": the connection is refused"
	case strings.Contains(report, "deadline exceeded") || strings.Contains(report, "timeout") || strings.Contains(report, "timed out"):
		return ": it times out"
	}
	return ""
}

func describeProbe(spec corev1.Container, probe *corev1.Probe) string {
	number := func(port string) string {
		for _, named := range spec.Ports {
			if named.Name == port {
				return fmt.Sprint(named.ContainerPort)
			}
		}
		return port
	}
	switch {
	case probe.HTTPGet != nil:
		return fmt.Sprintf("GET %s on port %s does not succeed", probe.HTTPGet.Path, number(probe.HTTPGet.Port.String()))
	case probe.TCPSocket != nil:
		return fmt.Sprintf("port %s does not answer", number(probe.TCPSocket.Port.String()))
	case probe.GRPC != nil:
		return fmt.Sprintf("the gRPC health check on port %d fails", probe.GRPC.Port)
	}
	return "its probe's command fails"
}

func unschedulable(pod *corev1.Pod) *status.Problem {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return status.Waiting(status.Unschedulable, "A pod cannot be scheduled: %s", condition.Message)
		}
	}
	return nil
}

// IsWorking reports whether a container of the pods is running, other than a sidecar.
func IsWorking(pods []corev1.Pod) bool {
	for i := range pods {
		for _, container := range containerStatuses(&pods[i]) {
			if container.State.Running != nil && specOf(&pods[i], container.Name).RestartPolicy == nil {
				return true
			}
		}
	}
	return false
}

// MayHaveLog reports whether a pod's program got to start, as far as that is known.
func MayHaveLog(pod corev1.Pod) bool {
	return !slices.ContainsFunc(containerStatuses(&pod), func(c corev1.ContainerStatus) bool {
		return c.State.Terminated != nil && c.State.Terminated.Reason == startError
	})
}
