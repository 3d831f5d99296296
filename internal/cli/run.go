package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	pluginmanager "github.com/operator-framework/helm-operator-plugins/pkg/manager"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"example.com/webapp-operator/internal/base/version"
	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/lease"
	"example.com/webapp-operator/internal/kinds/serve"
	"example.com/webapp-operator/internal/resource/controller"
)

const ownNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Long:  "Run the operator. WATCH_NAMESPACE, a comma-separated list, confines it to those namespaces.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.complete(cmd.Flags()); err != nil {
				return err
			}
			return run(logr.NewContext(cmd.Context(), setUpLogging(&flags.zap)), &flags)
		},
	}
	flags.bind(cmd.Flags())
	return cmd
}

func run(ctx context.Context, flags *runFlags) error {
	log := logr.FromContextOrDiscard(ctx)
	log.Info("Starting", "version", version.Version, "commit", version.Commit())
	followed := &watchesFile{path: flags.watchesFile, selector: flags.selector}
	file, err := followed.load(ctx)
	if err != nil {
		return err
	}
	respectMemoryLimit(log, file)
	paceCollector()
	if flags.pprofAddress == "" {
		runtime.MemProfileRate = 0 // The samples take memory, and nobody could read them.
	}
	restConfig, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("find the cluster; set KUBECONFIG or --kubeconfig: %w", err)
	}
	// The API server's priority and fairness does the limiting, and the user agent names the field manager.
	restConfig.QPS, restConfig.UserAgent = -1, child.FieldManager+"/"+version.Version
	// Kubernetes' own controllers do the same. The large answers are mostly records, which are compressed already.
	restConfig.DisableCompression = true
	options := flags.managerOptions()
	var fence *lease.Fence
	if flags.leaderElect {
		if fence, err = flags.newFence(ctx, restConfig); err != nil {
			return err
		}
		options.LeaderElectionResourceLockInterface = fence
	}
	mgr, err := manager.New(restConfig, options)
	if err != nil {
		return err
	}
	cluster, err := connect(ctx, restConfig, fence)
	if err != nil {
		return err
	}
	kinds, err := wire(ctx, mgr, cluster, flags, file)
	if err != nil {
		return err
	}
	go followed.follow(ctx, cluster.APIs, kinds.Replace)
	return mgr.Start(ctx)
}

func wire(ctx context.Context, mgr manager.Manager, cluster controller.Cluster, flags *runFlags, file *watches.File) (*serve.Kinds, error) {
	options := controller.Options{
		Namespaces: watchedNamespaces(mgr.GetLogger()), OwnNamespace: ownNamespace(),
		Period: flags.period, Workers: flags.workers, SuppressOverrideValues: flags.suppressOverrideValues, Prometheus: flags.canaries.prometheus,
	}
	if flags.leaderElect {
		options.Lease = flags.leaderElectionNamespace + "/" + flags.leaderElectionID
	}
	if err := checkScopes(file, cluster.APIs.Snapshot()); err != nil {
		return nil, err
	}
	if err := lookAfterBuiltInCRDs(ctx, cluster, file, flags.installCRDs); err != nil {
		return nil, err
	}
	var rediscoverEvery time.Duration
	if slices.ContainsFunc(file.Watches, func(watch *watches.Watch) bool { return watch.Chart == nil || watch.Chart.UsesCapabilities() }) {
		rediscoverEvery = flags.period
	}
	go cluster.APIs.Follow(ctx, cluster.Source, rediscoverEvery)
	kinds := serve.Start(ctx, cluster, options, file, mgr.GetLogger())
	return kinds, errors.Join(mgr.Add(manager.RunnableFunc(kinds.Lead)), flags.serveEndpoints(mgr, cluster, options, file, kinds))
}

func (f *runFlags) serveEndpoints(mgr manager.Manager, cluster controller.Cluster, options controller.Options, file *watches.File, kinds *serve.Kinds) error {
	// Neither probe depends on leading or on a CRD: a standby is well, and has a webhook to serve.
	if err := mgr.AddHealthzCheck("healthz", healthz.Ping); err != nil {
		return err
	}
	if f.enableWebhook {
		return f.serveWebhooks(mgr, cluster, options, file, kinds)
	}
	for _, watch := range file.Watches {
		if len(watch.Defaults) > 0 || len(watch.Versions.Older) > 0 {
			mgr.GetLogger().Info("This process serves no webhook, so it sets no defaults and converts no versions", "kind", watch.GVK.Kind)
		}
	}
	return mgr.AddReadyzCheck("readyz", healthz.Ping)
}

func watchedNamespaces(log logr.Logger) []string {
	var options manager.Options
	pluginmanager.ConfigureWatchNamespaces(&options, log)
	return slices.Sorted(maps.Keys(options.Cache.DefaultNamespaces))
}

// ownNamespace is empty outside a cluster, unless POD_NAMESPACE says otherwise.
func ownNamespace() string { return cmp.Or(os.Getenv("POD_NAMESPACE"), mountedNamespace()) }

func mountedNamespace() string {
	mounted, _ := os.ReadFile(ownNamespaceFile)
	return strings.TrimSpace(string(mounted))
}
