package cli

import (
	"io"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/chart/watches"
	"example.com/webapp-operator/internal/cli/diff"
	"example.com/webapp-operator/internal/cli/input"
	"example.com/webapp-operator/internal/resource/reference"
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
	cluster clusterFlags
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
	d.cluster.addTo(cmd)
	return cmd
}

func (d *differ) run(cmd *cobra.Command) (differs bool, err error) {
	client := d.cluster.clientConfig()
	config, err := client.ClientConfig()
	if err != nil {
		return false, err
	}
	config.QPS, config.WarningHandler = -1, rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	namespace, _, err := client.Namespace()
	if err != nil {
		return false, err
	}
	cluster, err := diff.Connect(config)
	if err != nil {
		return false, err
	}
	err = d.forEach(cmd, namespace, func(watch *watches.Watch, obj input.Object, _ reference.Files) error {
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
