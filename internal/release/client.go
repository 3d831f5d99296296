// Package release runs Helm's actions. It is the only importer of Helm's action
// and kube packages.
//
// Helm keeps the order of work: render, record, hooks, objects, hooks, record.
// This package supplies what Helm calls along the way, a storage driver and a
// Kubernetes client, and so decides how each step is done. The driver's first
// write is the gate: the revision is rendered and nothing has changed yet, so it
// can still be checked, or dropped.
package release

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/base/digest"
	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// ErrStale says that the cluster has moved on from what the caller observed. It should observe again.
var ErrStale = errors.New("the release or its resource changed meanwhile")

// Client acts on the releases of one watch.
type Client struct {
	Watch    *watches.Watch
	Children child.Client
	Core     corev1client.CoreV1Interface
	// Records mirrors the streams that RecordsQuery describes.
	Records *mirror.Set
}

// Inputs is what a release is made from, but for its lookups.
type Inputs struct {
	Values map[string]any
	// Digest covers the chart and the values.
	Digest       string
	Capabilities string
	// CapabilitiesInDoubt is whether the chart may test for an API that has not answered since the start.
	CapabilitiesInDoubt bool
}

// Request is what every action needs to know.
type Request struct {
	Owner       manifest.Owner
	History     History
	Inputs      Inputs
	Controls    annotation.Controls
	Annotations map[string]string
	// LastHealthy is a revision that must not be pruned.
	LastHealthy int
	// Prepare is called before the first write, to make sure that what follows can be cleaned up.
	Prepare func(context.Context, *Revision) error
	// Waiting is called whenever the action is about to wait on the cluster.
	Waiting func()
}

// Result is how an action ended.
type Result struct {
	// Deployed is the revision that the action deployed, if it made one.
	Deployed *Revision
	// Reads is what a render looked up, whether or not it succeeded.
	Reads []lookup.Read
	// APIs is what the cluster served when the render began.
	APIs *discovery.Snapshot
	// Err is ErrStale, the context's error, or a *status.Problem that holds no Secret data.
	Err error
}

const maxNameLength = 53

// Name returns the name of a resource's release: its own, if Helm allows one that long.
func Name(resourceName string) string {
	if len(resourceName) <= maxNameLength {
		return resourceName
	}
	suffix := "-" + digest.Of(resourceName)[:8]
	return strings.TrimRight(resourceName[:maxNameLength-len(suffix)], "-.") + suffix
}

func (c *Client) records(namespace string) (*mirror.Stream, error) {
	stream, err := c.Records.Stream(corev1.SchemeGroupVersion.WithResource("secrets"), namespace)
	if stream == nil && err == nil {
		err = status.Failing(status.Forbidden, "the operator may not list and watch secrets in namespace %s, where Helm keeps releases", namespace)
	}
	return stream, err
}
