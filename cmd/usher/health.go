package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/guard"
)

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "health URL",
		Short:   "Exit with 0 if the address answers 200, for a container's health check",
		Example: "  usher health http://127.0.0.1:8080/health",
		Args:    one("the address to ask"),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if _, isWeb := guard.WebURL(args[0]); !isWeb {
				return errors.New("the address must start with http:// or https://")
			}
			return nil
		},
		RunE: runAlone(func(cmd *cobra.Command, args []string) error {
			return probe(cmd.Context(), args[0])
		}),
	}
}

func probe(ctx context.Context, address string) error {
	const timeout = 4 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := app.Probe(ctx, address)
	if errors.As(err, new(*url.Error)) {
		return fmt.Errorf("nothing answers: check the address, and that the process is running (%w)", err)
	}
	return err
}
