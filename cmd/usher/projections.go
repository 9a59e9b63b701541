package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
)

func projectionsCommand() *cobra.Command {
	rebuild := &cobra.Command{
		Use:     "rebuild",
		Short:   "Drop the views and build them again from the log",
		Long:    "Drop the views and build them again from the log, with the registry in DynamoDB if there is one. The server may be running; its lists are incomplete until this ends.",
		Example: "  usher projections rebuild --data usher-data",
		Args:    noArgs,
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
	return group("projections", "Rebuild the views, which lists and searches read", rebuild)
}
