package health

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"example.com/webapp-operator/internal/base/status"
)

// Need is a Secret or ConfigMap that a volume cannot do without.
type Need struct {
	Kind, Name string
	Keys       []corev1.KeyToPath
}

// unmounted looks into a pod that is slow to start. The kubelet tells of a
// volume that it cannot fill only in an event, not in the pod's status.
func (e *Examination) unmounted(pod *corev1.Pod) *status.Problem {
	started := func(c corev1.ContainerStatus) bool { return c.State.Waiting == nil }
	if pod.Spec.NodeName == "" || slices.ContainsFunc(containerStatuses(pod), started) || !e.after(pod.CreationTimestamp.Add(mountGrace)) {
		return nil
	}
	for _, volume := range pod.Spec.Volumes {
		for _, need := range needsOf(volume) {
			if lack := e.Lacks(pod.Namespace, need); lack != "" {
				return status.Waiting(status.ConfigMissing, "Volume %s cannot be mounted: %s", volume.Name, lack)
			}
		}
	}
	return nil
}

func needsOf(volume corev1.Volume) []Need {
	var needs []Need
	add := func(kind, name string, keys []corev1.KeyToPath, optional *bool) {
		if !ptr.Deref(optional, false) {
			needs = append(needs, Need{kind, name, keys})
		}
	}
	if s := volume.Secret; s != nil {
		add("Secret", s.SecretName, s.Items, s.Optional)
	}
	if c := volume.ConfigMap; c != nil {
		add("ConfigMap", c.Name, c.Items, c.Optional)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if s := source.Secret; s != nil {
			add("Secret", s.Name, s.Items, s.Optional)
		}
		if c := source.ConfigMap; c != nil {
			add("ConfigMap", c.Name, c.Items, c.Optional)
		}
	}
	return needs
}
