package main

import (
	"fmt"
	"strings"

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
		Args:    noArgs,
	}
	asJSON := jsonFlag(cmd)
	storageFlags(cmd)
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, _ []string) error {
		noteUnread(cmd, cfg)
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
