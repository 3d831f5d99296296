package health

import (
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// Need is a Secret or ConfigMap that a pod uses.
type Need struct {
	Kind, Name string
	Keys       []corev1.KeyToPath
	// Optional is whether the pod starts without it.
	Optional bool
}

// In names the object, for a pod in this namespace.
func (n Need) In(namespace string) manifest.Ref {
	return manifest.Ref{APIVersion: "v1", Kind: n.Kind, Namespace: namespace, Name: n.Name}
}

// Lack says what the object, which is empty if there is none, lacks of the need. It returns "" for nothing.
func (n Need) Lack(object []byte) string {
	if !gjson.GetBytes(object, "metadata").Exists() {
		return n.In("").String() + " does not exist"
	}
	for _, item := range n.Keys {
		if key := gjson.Escape(item.Key); !gjson.GetBytes(object, "data."+key).Exists() && !gjson.GetBytes(object, "binaryData."+key).Exists() {
			return n.In("").String() + " has no key " + item.Key
		}
	}
	return ""
}

// unmounted looks into a pod that is slow to start. The kubelet tells of a
// volume that it cannot fill only in an event, not in the pod's status.
func (e *Examination) unmounted(pod *corev1.Pod) *status.Problem {
	started := func(c corev1.ContainerStatus) bool { return c.State.Waiting == nil }
	if pod.Spec.NodeName == "" || slices.ContainsFunc(containerStatuses(pod), started) || !e.after(pod.CreationTimestamp.Add(mountGrace)) {
		return nil
	}
	for _, volume := range pod.Spec.Volumes {
		for _, need := range Needs(corev1.PodSpec{Volumes: []corev1.Volume{volume}}) {
			if need.Optional {
				continue
			}
			if lack := e.Lacks(pod.Namespace, need); lack != "" {
				return status.Waiting(status.ConfigMissing, "Volume %s cannot be mounted: %s", volume.Name, lack)
			}
		}
	}
	return nil
}

// Needs returns what a pod's volumes and variables refer to.
func Needs(spec corev1.PodSpec) []Need {
	var found needs
	for _, volume := range spec.Volumes {
		found.addVolume(volume)
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		found.addVariables(container)
	}
	return found
}

type needs []Need

func (n *needs) add(kind, name string, keys []corev1.KeyToPath, optional *bool) {
	*n = append(*n, Need{kind, name, keys, ptr.Deref(optional, false)})
}

func (n *needs) addVolume(volume corev1.Volume) {
	if s := volume.Secret; s != nil {
		n.add("Secret", s.SecretName, s.Items, s.Optional)
	}
	if c := volume.ConfigMap; c != nil {
		n.add("ConfigMap", c.Name, c.Items, c.Optional)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if s := source.Secret; s != nil {
			n.add("Secret", s.Name, s.Items, s.Optional)
		}
		if c := source.ConfigMap; c != nil {
			n.add("ConfigMap", c.Name, c.Items, c.Optional)
		}
	}
}

func (n *needs) addVariables(container corev1.Container) {
	for _, source := range container.EnvFrom {
		if s := source.SecretRef; s != nil {
			n.add("Secret", s.Name, nil, s.Optional)
		}
		if c := source.ConfigMapRef; c != nil {
			n.add("ConfigMap", c.Name, nil, c.Optional)
		}
	}
	for _, variable := range container.Env {
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if s := source.SecretKeyRef; s != nil {
			n.add("Secret", s.Name, []corev1.KeyToPath{{Key: s.Key}}, s.Optional)
		}
		if c := source.ConfigMapKeyRef; c != nil {
			n.add("ConfigMap", c.Name, []corev1.KeyToPath{{Key: c.Key}}, c.Optional)
		}
	}
}
