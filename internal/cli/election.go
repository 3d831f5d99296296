package cli

import (
	"context"
	"errors"
	"os"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"example.com/webapp-operator/internal/cluster/lease"
)

// newFence returns the lock of the election, on a client of its own.
func (f *runFlags) newFence(ctx context.Context, config *rest.Config) (*lease.Fence, error) {
	if f.leaderElectionNamespace == "" {
		return nil, errors.New("outside a cluster, --leader-elect needs --leader-election-namespace")
	}
	config = rest.CopyConfig(config)
	config.Timeout = lease.Validity / 2 // One request that hangs must not cost the Lease.
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	identity := host + "_" + string(uuid.NewUUID())
	lock, err := resourcelock.New(resourcelock.LeasesResourceLock, f.leaderElectionNamespace, f.leaderElectionID, client.CoreV1(), client.CoordinationV1(),
		resourcelock.ResourceLockConfig{Identity: identity, EventRecorder: newEventRecorder(ctx, client.CoreV1(), identity)})
	return &lease.Fence{Interface: lock}, err
}
