package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

func projectionsCommand() *cobra.Command {
	rebuild := &cobra.Command{
		Use:     "rebuild",
		Short:   "Drop the views and build them again from the log",
		Long:    "Drop the views and build them again from the log, with the registry in DynamoDB if there is one. The server may be running; its lists are incomplete until this ends.",
		Example: "  usher projections rebuild --data usher-data",
		Args:    cobra.NoArgs,
		RunE: changeStorage(func(cmd *cobra.Command, storage *app.Storage, _ []string) error {
			if err := storage.Views.Rebuild(cmd.Context(), countEvents(cmd)); err != nil {
				return err
			}
			cfg, _ := settings(cmd) // they have been read once already
			registry, err := app.OpenRegistry(cmd.Context(), cfg)
			if registry != nil {
				err = registry.Rebuild(cmd.Context(), storage.Views)
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "The views have been rebuilt.")
			}
			return err
		}),
	}
	storageFlags(rebuild)
	return group("projections", "Look after the views", rebuild)
}

// changeStorage makes the work of a command that changes a data folder beside its server.
func changeStorage(work func(*cobra.Command, *app.Storage, []string) error) func(*cobra.Command, []string) error {
	return run(func(cmd *cobra.Command, cfg config.Config, args []string) error {
		storage, err := app.OpenStorage(cmd.Context(), cfg, app.Change)
		if err != nil {
			return err
		}
		return errors.Join(work(cmd, storage, args), storage.Close())
	})
}

// countEvents shows a running count, once a second.
func countEvents(cmd *cobra.Command) func(more int) {
	done, shown := 0, time.Now()
	return func(more int) {
		if done += more; time.Since(shown) > time.Second {
			fmt.Fprintf(cmd.ErrOrStderr(), "%d events so far\n", done)
			shown = time.Now()
		}
	}
}
