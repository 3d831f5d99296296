package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	storageClass = "standard"
	provisioner  = "simulated.test.example.com"
)

// startStorage adds a default StorageClass, and provisions its volumes until the cluster stops.
// The real controller manager binds them. They hold no data.
func (c *Cluster) startStorage(ctx context.Context) error {
	_, err := c.client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: storageClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: provisioner,
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stopStorage = stop
	go wait.UntilWithContext(running, c.provision, 250*time.Millisecond)
	return nil
}

// provision gives each waiting claim a volume. What fails is tried again in the next round.
func (c *Cluster) provision(ctx context.Context) {
	claims, err := c.client.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, claim := range claims.Items {
		if class := claim.Spec.StorageClassName; claim.Spec.VolumeName != "" || class == nil || *class != storageClass {
			continue
		}
		name := "pvc-" + string(claim.UID)
		_, _ = c.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: corev1.PersistentVolumeSpec{
				StorageClassName: storageClass,
				Capacity:         claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
				ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
				PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name}},
			},
		}, metav1.CreateOptions{})
	}
}
