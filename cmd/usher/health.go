package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
)

func healthCommand() *cobra.Command {
	const timeout = 4 * time.Second
	return &cobra.Command{
		Use:     "health URL",
		Short:   "Exit with 0 if the address answers 200, for a container's health check",
		Example: "  usher health http://127.0.0.1:8080/health",
		Args:    one("the address to ask"),
		RunE: runAlone(func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			_, err := app.Probe(ctx, args[0])
			return err
		}),
	}
}
