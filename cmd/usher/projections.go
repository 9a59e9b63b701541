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
		Long:    "Drop the views and build them again from the log. The server may be running; its lists are incomplete until this ends.",
		Example: "  usher projections rebuild --data usher-data",
		Args:    cobra.NoArgs,
		RunE: changeStorage(func(cmd *cobra.Command, storage *app.Storage, _ []string) error {
			done, shown := 0, time.Now()
			err := storage.Views.Rebuild(cmd.Context(), func(records int) {
				if done += records; time.Since(shown) > time.Second {
					fmt.Fprintf(cmd.ErrOrStderr(), "%d events so far\n", done)
					shown = time.Now()
				}
			})
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "The views have been rebuilt.")
			}
			return err
		}),
	}
	dataFlag(rebuild)
	return group("projections", "Look after the views", rebuild)
}

// changeStorage makes the work of a command that changes a data folder beside its server.
func changeStorage(work func(*cobra.Command, *app.Storage, []string) error) func(*cobra.Command, []string) error {
	return run(func(cmd *cobra.Command, cfg config.Config, args []string) error {
		storage, err := app.OpenStorage(cmd.Context(), cfg.Data, app.Change)
		if err != nil {
			return err
		}
		return errors.Join(work(cmd, storage, args), storage.Close())
	})
}
