package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check every configured service, and say how to mend what fails",
		Long:    "Check every configured service, and say how to mend what fails. It creates nothing and sends no mail.",
		Example: "  usher doctor\n  usher doctor --database postgres://usher@db.example/usher --json",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	storageFlags(cmd)
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, _ []string) error {
		out, failed := cmd.OutOrStdout(), 0
		for _, f := range app.Doctor(cmd.Context(), cfg) {
			if !f.OK {
				failed++
			}
			switch {
			case *asJSON:
				printJSON(out, f)
			case f.OK:
				fmt.Fprintf(out, "ok    %s\n", f.Check)
			default:
				fmt.Fprintf(out, "FAIL  %s: %s\n", f.Check, strings.ReplaceAll(f.Problem, "\n", "\n      "))
			}
		}
		if failed > 0 {
			return fmt.Errorf("checks that failed: %d", failed)
		}
		return nil
	})
	return cmd
}

func healthCommand() *cobra.Command {
	const timeout = 4 * time.Second
	return &cobra.Command{
		Use:     "health URL",
		Short:   "Exit with 0 if the address answers 200, for a container's health check",
		Example: "  usher health http://127.0.0.1:8080/health",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			if _, err := app.Probe(ctx, args[0]); err != nil {
				return failure{err}
			}
			return nil
		},
	}
}
