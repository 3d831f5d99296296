package cli

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientdiscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"example.com/webapp-operator/internal/chart/crd"
	"example.com/webapp-operator/internal/chart/sandbox"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/discovery"
	"example.com/webapp-operator/internal/cluster/lease"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/resource/controller"
)

func (f *runFlags) tlsOptions() []func(*tls.Config) {
	if f.enableHTTP2 {
		return nil
	}
	return []func(*tls.Config){func(config *tls.Config) { config.NextProtos = []string{"http/1.1"} }}
}

func (f *runFlags) webhookServer() (webhook.Server, error) {
	host, portText, _ := net.SplitHostPort(f.webhookAddress)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("--webhook-bind-address is %q, but must be an address such as :9443", f.webhookAddress)
	}
	return webhook.NewServer(webhook.Options{Host: host, Port: int(port), CertDir: f.webhookCertDir, TLSOpts: f.tlsOptions()}), nil
}

func (f *runFlags) managerOptions() manager.Options {
	options := manager.Options{
		LeaderElection: f.leaderElect, LeaderElectionID: f.leaderElectionID, LeaseDuration: new(lease.Duration), RenewDeadline: new(lease.Validity),
		// This is safe because the manager has by then cancelled every action, and a cancelled one writes nothing.
		LeaderElectionReleaseOnCancel: true,

		HealthProbeBindAddress: f.probeAddress,
		PprofBindAddress:       f.pprofAddress,
		Metrics:                metricsserver.Options{BindAddress: f.metricsAddress, SecureServing: f.metricsSecure, CertDir: f.metricsCertDir, TLSOpts: f.tlsOptions()},
	}
	if f.metricsRequireRBAC {
		options.Metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	return options
}

// connect makes the clients that every controller shares. With a fence, all that they send passes it.
func connect(ctx context.Context, config *rest.Config, fence *lease.Fence) (cluster controller.Cluster, err error) {
	if fence != nil {
		config = rest.CopyConfig(config)
		config.Dial = fence.Dial
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return cluster, err
	}
	if cluster.Source, err = mirror.NewSource(config, httpClient); err != nil {
		return cluster, err
	}
	protobuf := rest.CopyConfig(config)
	protobuf.ContentType = runtime.ContentTypeProtobuf
	if cluster.Core, err = corev1client.NewForConfigAndClient(protobuf, httpClient); err != nil {
		return cluster, err
	}
	if cluster.CRDs, err = crd.NewInstaller(config, logr.FromContextOrDiscard(ctx)); err != nil {
		return cluster, err
	}
	cluster.Events, cluster.Clock, cluster.Renderers = newEventRecorder(ctx, cluster.Core, child.FieldManager), clock.RealClock{}, sandbox.NewPool()
	discoverer, err := clientdiscovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return cluster, err
	}
	cluster.Schemas = (&crd.Published{Client: discoverer.RESTClient()}).Validator
	cluster.APIs, err = discovery.New(discoverer)
	return cluster, err
}

// newEventRecorder uses core events, which is what roles made for the SDK's operator allow.
func newEventRecorder(ctx context.Context, core corev1client.CoreV1Interface, component string) record.EventRecorder {
	// Events mark changes of state, so the default of one in five minutes after a burst would hide real ones.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{QPS: 0.2}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
	return broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: component})
}
