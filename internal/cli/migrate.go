package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"example.com/webapp-operator/internal/kinds/storage"
)

func newMigrateCommand() *cobra.Command {
	var cluster clusterFlags
	cmd := &cobra.Command{
		Use:   "migrate-storage CRD",
		Short: "Store every resource of a kind in its newest version, so that older ones can be dropped",
		Long: `Writes each resource again, in the version that its CRD stores, and points each owner reference
in the cluster at that version. It then notes in the CRD that no other version is stored.

It changes no spec and restarts nothing, and can be run again. It needs the rights of an administrator.`,
		Example:           "  helm-operator migrate-storage websites.example.com",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := cluster.clientConfig().ClientConfig()
			if err != nil {
				return err
			}
			// It lists every kind, and those that are deprecated would each say so.
			config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
			result, err := storage.Migrate(cmd.Context(), config, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s stores only %s now. Resources written: %d. Owner references changed: %d.\n", args[0], result.Version, result.Resources, result.References)
			return err
		},
	}
	cluster.addTo(cmd)
	return cmd
}
