package cluster

import (
	"context"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (c *Cluster) startSimulatedNode(ctx context.Context) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:   "simulated",
		Labels: map[string]string{corev1.LabelHostname: "simulated", corev1.LabelOSStable: "linux"},
	}}
	if _, err := c.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return err
	}
	kwok, err := c.Run("kwok", "--kubeconfig="+c.Kubeconfig, "--config="+filepath.Join(Root(), "test", "cluster", "kwok.yaml"),
		"--manage-all-nodes", "--node-lease-duration-seconds=0", "--cidr=10.244.0.0/16")
	if err != nil {
		return err
	}
	return kwok.Await(ctx, c.NodeReady)
}
