package webapp

import (
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	oneOffPod = "webapp-run"
	// noTraffic is a readiness gate that nothing opens. It keeps the pod out of every Service, also of one that selects podLabels.
	noTraffic = "myapp.example.com/gets-traffic"
)

// servingTemplate returns that of the ReplicaSet with the most ready pods. Of equals it takes the oldest, which is not on trial,
// and if none has a ready pod the newest. The sets are in the order of their use.
func servingTemplate(sets []appsv1.ReplicaSet) corev1.PodTemplateSpec {
	serving := slices.MaxFunc(sets, func(a, b appsv1.ReplicaSet) int { return int(a.Status.ReadyReplicas - b.Status.ReadyReplicas) })
	if serving.Status.ReadyReplicas == 0 {
		serving = sets[len(sets)-1]
	}
	return *serving.Spec.Template.DeepCopy()
}

// oneOff is a command to run in a pod of its own.
type oneOff struct {
	command []string
	tty     bool
	// raw holds the command back until the plugin has attached, so that no output has to come from the log.
	raw bool
	// maxTime ends the pod, should the plugin be killed before it can.
	maxTime time.Duration
}

// pod makes the template of a web pod into the pod for the command.
func (o oneOff) pod(a *app, template corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = a.Namespace, a.Name+"-run-"
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: webAppKind.GroupVersion().String(), Kind: webAppKind.Kind, Name: a.Name, UID: a.UID}}
	pod.Labels[nameLabel] = oneOffPod
	delete(pod.Labels, appsv1.DefaultDeploymentUniqueLabelKey)

	spec := &pod.Spec
	spec.RestartPolicy, spec.TopologySpreadConstraints = corev1.RestartPolicyNever, nil
	spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: noTraffic}}
	spec.ActiveDeadlineSeconds = new(int64(math.Ceil(o.maxTime.Seconds())))
	if spec.Affinity != nil {
		spec.Affinity.PodAffinity, spec.Affinity.PodAntiAffinity = nil, nil
	}
	spec.Containers = slices.DeleteFunc(spec.Containers, func(c corev1.Container) bool { return c.Name != appContainer })
	for i := range spec.Containers {
		c := &spec.Containers[i]
		c.Ports, c.Lifecycle, c.ReadinessProbe, c.LivenessProbe, c.StartupProbe = nil, nil, nil, nil, nil
		if c.Command, c.Args = nil, nil; o.raw {
			c.Command = []string{"sh", "-c", `read -r go && exec "$@"`, "sh"}
		}
		for _, word := range o.command {
			c.Command = append(c.Command, strings.ReplaceAll(word, "$", "$$")) // The kubelet would expand $(NAME).
		}
		c.Stdin, c.StdinOnce, c.TTY = true, true, o.tty
	}
	return pod
}
