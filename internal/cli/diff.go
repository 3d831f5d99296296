package cli

import (
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cli/diff"
	"example.com/webapp-operator/internal/cli/input"
)

// diffError carries one of kubectl diff's exit codes. With no cause, it says that there are differences.
type diffError struct{ cause error }

func (e diffError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e diffError) ExitCode() int {
	if e.cause == nil {
		return 1
	}
	return 2
}

func asDiffError(err error) error {
	if err == nil {
		return nil
	}
	return diffError{err}
}

type differ struct {
	resourceFlags
	kubeconfig, context string
}

func newDiffCommand() *cobra.Command {
	d := &differ{}
	cmd := &cobra.Command{
		Use:   "diff -f FILE",
		Short: "Show what applying resources would change in the cluster",
		Long: `Renders each resource against the cluster and shows how its objects would change, with
Secret data masked. Every write is a dry run.

Exits with 0 if nothing would change, 1 if something would, and 2 on an error.`,
		Example: "  helm-operator diff -f app.yaml",
		Args:    func(cmd *cobra.Command, args []string) error { return asDiffError(cobra.NoArgs(cmd, args)) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			differs, err := d.run(cmd)
			if err != nil || differs {
				return diffError{err}
			}
			return nil
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return asDiffError(err) })
	d.addTo(cmd)
	cmd.Flags().StringVar(&d.kubeconfig, "kubeconfig", "", "Kubeconfig file (default as for kubectl)")
	cmd.Flags().StringVar(&d.context, "context", "", "Kubeconfig context (default the current one)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("context", d.completeContexts))
	return cmd
}

func (d *differ) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = d.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: d.context})
}

func (d *differ) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := d.clientConfig().RawConfig() // An unreadable file has nothing to offer.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func (d *differ) run(cmd *cobra.Command) (differs bool, err error) {
	client := d.clientConfig()
	config, err := client.ClientConfig()
	if err != nil {
		return false, err
	}
	config.QPS = -1
	namespace, _, err := client.Namespace()
	if err != nil {
		return false, err
	}
	cluster, err := diff.Connect(config)
	if err != nil {
		return false, err
	}
	err = d.forEach(cmd, namespace, func(watch *watches.Watch, obj input.Object) error {
		text, err := cluster.Diff(cmd.Context(), watch, obj.Unstructured)
		if err != nil {
			return err
		}
		differs = differs || text != ""
		_, err = io.WriteString(cmd.OutOrStdout(), text)
		return err
	})
	return differs, err
}
