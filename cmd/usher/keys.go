package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

func keysCommand() *cobra.Command {
	generate := &cobra.Command{
		Use:     "new",
		Short:   "Print a new master key, for the setting master_key",
		Example: "  export USHER_MASTER_KEY=$(usher keys new)",
		Args:    noArgs,
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), app.NewMasterKey()) },
	}
	rotate := &cobra.Command{
		Use:   "rotate",
		Short: "Wrap every key with a new master key",
		Long: "Wrap every key with the first key in the setting master_key, which must also list the one in use until now. Servers " +
			"that have both may go on running. Without that setting, stop the server: this then replaces the data folder's master.key.",
		Example: "  usher keys rotate\n  USHER_MASTER_KEY=NEW,OLD usher keys rotate --database postgres://usher@db.example/usher",
		Args:    noArgs,
		RunE: run(func(cmd *cobra.Command, cfg config.Config, _ []string) error {
			n, err := app.RotateMaster(cmd.Context(), cfg)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%d keys were wrapped again. Only backups now need an earlier master key.\n", n)
			}
			return err
		}),
	}
	storageFlags(rotate)
	return group("keys", "Make and rotate the master key", generate, rotate)
}
