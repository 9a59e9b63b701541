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
		Long:    "Print a new master key, for the setting master_key. Usher keeps no copy, so store it before you use it: data that it wraps cannot be read without it.",
		Example: "  usher keys new",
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
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrapped %s again. Only backups now need an earlier master key.\n", count(n, "key"))
			if cfg.MasterKey != "" {
				fmt.Fprintln(cmd.OutOrStdout(), "The data now opens only with the first key in master_key. Usher has no copy of it, so keep one.")
			}
			return nil
		}),
	}
	storageFlags(rotate)
	return group("keys", "Make and rotate the master key", generate, rotate)
}
