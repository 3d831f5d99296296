package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cli/fleetview"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/mirror"
	"example.com/webapp-operator/internal/kinds/fleet"
	"example.com/webapp-operator/internal/kinds/rollout"
	"example.com/webapp-operator/internal/release/record"
	"example.com/webapp-operator/internal/resource/controller"
	"example.com/webapp-operator/internal/resource/desired"
	"example.com/webapp-operator/internal/resource/impact"
)

// worthMirroring is the number of resources from which listing all their records and children is cheaper than reading each.
const worthMirroring = 20

type planner struct {
	cluster                          clusterFlags
	chart, watchesFile, group, kind  string
	namespace, selector, releaseHome string
}

func newPlanCommand() *cobra.Command {
	p := &planner{}
	cmd := &cobra.Command{
		Use:   "plan --chart NEW",
		Short: "Show what a new chart would do to every resource of a kind",
		Long: `Renders each resource in the cluster with another chart, and tries the result as a dry run, as a
Fleet does before its first wave. Equal changes are shown once, and Secret data is masked.

Exits with 0 if nothing would change, 1 if something would, and 2 if a resource is refused, or on an error.`,
		Example: "  helm-operator plan --chart website-1.4.0.tgz",
		Args:    func(cmd *cobra.Command, args []string) error { return asDiffError(cobra.NoArgs(cmd, args)) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			differs, err := p.run(cmd)
			if err != nil || differs {
				return diffError{err}
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return asDiffError(err) })
	flags := cmd.Flags()
	flags.StringVar(&p.chart, "chart", "", "Folder or archive of the new chart (default the one that the watch has now)")
	flags.StringVar(&p.kind, "kind", "", "The kind, if the watches file has several")
	flags.StringVar(&p.group, "group", "", "Its API group, if that is needed too")
	flags.StringVarP(&p.namespace, "namespace", "n", "", "Only the resources of this namespace (default all)")
	flags.StringVarP(&p.selector, "selector", "l", "", "Only the resources with these labels")
	flags.StringVar(&p.releaseHome, "operator-namespace", "default", "Where a cluster-scoped kind has its releases")
	addWatchesFlag(cmd, &p.watchesFile)
	p.cluster.addTo(cmd)
	return cmd
}

func (p *planner) run(cmd *cobra.Command) (differs bool, err error) {
	ctx := logr.NewContext(cmd.Context(), logr.Discard())
	file, err := openWatches(cmd, p.watchesFile)
	if err != nil {
		return false, err
	}
	watch, err := chooseWatch(file, p.group, "", p.kind)
	if err != nil {
		return false, err
	}
	if watch, err = withChart(ctx, watch, p.chart); err != nil {
		return false, err
	}
	watch.ServiceAccount = "" // Whoever runs the command can seldom impersonate it.
	config, err := p.cluster.clientConfig().ClientConfig()
	if err != nil {
		return false, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{} // A policy's warning can quote a Secret.
	cluster, err := connect(ctx, config, nil)
	if err != nil {
		return false, err
	}
	return p.plan(ctx, cluster, watch, cmd.OutOrStdout())
}

func (p *planner) plan(ctx context.Context, cluster controller.Cluster, watch *watches.Watch, out io.Writer) (differs bool, err error) {
	resources, err := p.resources(ctx, cluster, watch)
	if err != nil {
		return false, err
	}
	if len(resources) == 0 && p.namespace+p.selector != "" {
		return false, fmt.Errorf("--namespace and --selector match no %s", watch.GVK.Kind)
	}
	keepCRDs, err := underFleet(resources, fleet.Identify(watch.Chart))
	if err != nil {
		return false, err
	}
	var redefines bool
	var refusal error
	if watch.DefineCRD && !keepCRDs {
		redefines, refusal = cluster.CRDs.DefineKind(ctx, watch, cluster.APIs.Snapshot(), true)
	}
	trial := &impact.Trial{
		Resolver: desired.Resolver{Watch: watch, HomeNamespace: p.releaseHome, Renderers: cluster.Renderers, Schemas: cluster.Schemas},
		Records:  record.Reader{Core: cluster.Core}, Objects: child.Client{Source: cluster.Source, APIs: cluster.APIs}, CRDs: cluster.CRDs, KeepCRDs: keepCRDs, Describe: true,
	}
	mirrored, stop := context.WithCancel(ctx)
	defer stop()
	if len(resources) >= worthMirroring && p.selector == "" {
		trial.UseMirrors(mirrored, cluster.Source, p.namespace == "")
	}
	impacts := trial.Run(ctx, resources)
	if err := ctx.Err(); err != nil {
		return false, err
	}
	text := fleetview.Plan(fleet.Identify(watch.Chart), impacts)
	if redefines {
		text = "The CRD of " + watch.GVK.Kind + " would be replaced.\n\n" + text
	}
	if _, err := io.WriteString(out, text); err != nil {
		return false, err
	}
	switch counts := impact.Count(impacts); {
	case refusal != nil:
		return false, refusal
	case counts.Refused+counts.Unknown > 0:
		return false, fmt.Errorf("%d of %d resources are refused, or could not be tried", counts.Refused+counts.Unknown, len(impacts))
	default:
		return counts.Changed > 0 || redefines, nil
	}
}

// underFleet applies a Fleet's rules for a target, if the resources' status shows that they have one.
func underFleet(resources []*mirror.Object, target rollout.Chart) (keepCRDs bool, _ error) {
	for _, resource := range resources {
		shown := fleet.StatusOf(resource)
		switch {
		case shown.ObservedChart == "" || shown.Chart.Name == "":
		case shown.Chart.Name != target.Name:
			return false, fmt.Errorf("the chart is called %s, and under a Fleet it must keep the name %s", target.Name, shown.Chart.Name)
		case rollout.IsOlder(target, rollout.Chart(shown.Chart)):
			keepCRDs = true
		}
	}
	return keepCRDs, nil
}

// resources returns those that the watch and the flags select, by name.
func (p *planner) resources(ctx context.Context, cluster controller.Cluster, watch *watches.Watch) ([]*mirror.Object, error) {
	selector, err := labels.Parse(p.selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	served, err := cluster.APIs.Snapshot().Resource(watch.GVK)
	if err != nil {
		return nil, fmt.Errorf("the cluster lacks the CRD: %w", err)
	}
	if !served.Namespaced && p.namespace != "" {
		return nil, fmt.Errorf("a %s has no namespace, so --namespace does not apply", watch.GVK.Kind)
	}
	resources, err := cluster.Source.List(ctx, served.GroupVersionResource, p.namespace)
	resources = slices.DeleteFunc(resources, func(resource *mirror.Object) bool {
		return resource.DeletionTimestamp != nil || !selector.Matches(labels.Set(resource.Labels)) || !watch.Selector.Matches(labels.Set(resource.Labels))
	})
	slices.SortFunc(resources, func(a, b *mirror.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return resources, err
}
