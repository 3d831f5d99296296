package cluster

import (
	"context"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (c *Cluster) startSimulatedNodes(ctx context.Context) error {
	nodes := []map[string]string{{corev1.LabelHostname: "simulated", corev1.LabelOSStable: "linux"}}
	stages := filepath.Join(Root(), "test", "cluster")
	flags := []string{
		"--kubeconfig=" + c.Kubeconfig, "--config=" + filepath.Join(stages, "kwok.yaml"),
		"--manage-all-nodes", "--node-lease-duration-seconds=0", "--cidr=10.244.0.0/16",
	}
	if c.options.Addons {
		nodes, flags = nodesInZones(), append(flags, "--config="+filepath.Join(stages, "addons.yaml"))
	}
	for _, labels := range nodes {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: labels[corev1.LabelHostname], Labels: labels}}
		if _, err := c.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	kwok, err := c.Run("kwok", flags...)
	if err != nil {
		return err
	}
	return kwok.Await(ctx, c.NodeReady)
}

// nodesInZones returns the labels of enough nodes for three replicas that shun each other, and a fourth during a rollout.
func nodesInZones() (nodes []map[string]string) {
	for i := range 4 {
		nodes = append(nodes, map[string]string{
			corev1.LabelHostname: fmt.Sprint("simulated-", i), corev1.LabelTopologyZone: fmt.Sprint("zone-", i),
			corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		})
	}
	return nodes
}
