package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/backup"
	"github.com/usher-onboarding/usher/internal/config"
)

var errNotEmbedded = errors.New("this is for a data folder that holds everything, and the settings name database, eventstore or files: " +
	"back those up with their own tools, as docs/operations.md describes")

func embedded(cfg config.Config) bool { return cfg.Database+cfg.EventStore+cfg.Files == "" }

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a data folder to one archive, even while its server runs",
		Long:    "Write a data folder to one archive, even while its server runs. The archive holds the keys, so guard it as you do the folder.",
		Example: "  usher backup usher-monday.tar.gz",
		Args:    one("the file to write"),
		RunE: run(func(cmd *cobra.Command, cfg config.Config, args []string) error {
			if !embedded(cfg) {
				return errNotEmbedded
			}
			if err := backup.Write(cmd.Context(), cfg.Data, args[0]); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s has been backed up to %s\n", cfg.Data, args[0])
			return nil
		}),
	}
	dataFlag(cmd)
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Make a data folder from a backup",
		Long:    "Make a data folder from a backup. The folder must be empty or absent. The views are rebuilt when the server starts.",
		Example: "  usher restore usher-monday.tar.gz --data usher-restored",
		Args:    one("the backup's file"),
		RunE: run(func(cmd *cobra.Command, cfg config.Config, args []string) error {
			if !embedded(cfg) {
				return errNotEmbedded
			}
			if err := backup.Restore(cmd.Context(), args[0], cfg.Data); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s has been restored to %s\n", args[0], cfg.Data)
			return nil
		}),
	}
	dataFlag(cmd)
	return cmd
}
