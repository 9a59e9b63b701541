package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the service, with the built-in agents",
		Example: "  usher serve\n  usher serve --sandbox --data rehearsal --listen 127.0.0.1:8090",
		Args:    noArgs,
		RunE: run(func(cmd *cobra.Command, cfg config.Config, _ []string) error {
			log := processLogger(cmd, cfg.Log)
			cfg.Tracing = cfg.Tracing.OrOpenTelemetry(os.Getenv)
			server, err := app.NewServer(cmd.Context(), cfg, log)
			if err != nil && cmd.Context().Err() != nil {
				log.Info("stopped while starting")
				return nil //nolint:nilerr // the stop was asked for, and is what ended the start
			} else if err != nil {
				return err
			}
			if server.NewTokenFile != "" && cfg.Log.JSON() {
				log.Warn("the admin token has been made", "file", server.NewTokenFile)
			} else if server.NewTokenFile != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "The admin token has been made, and is in %s\n", server.NewTokenFile)
			}
			log.Info("listening", "url", server.URL, "data", cfg.Data, "sandbox", cfg.Sandbox)
			if term.IsTerminal(int(os.Stderr.Fd())) { // a link that signs in must not end up in a collected log
				link, err := server.LoginLink(cmd.Context(), "")
				if err != nil {
					return errors.Join(err, server.Close())
				}
				fmt.Fprintf(cmd.ErrOrStderr(), "Open the console (the link works once, and usher login prints another):\n  %s\n", link)
			}
			return errors.Join(server.Run(cmd.Context()), server.Close())
		}),
	}
	storageFlags(cmd)
	rulesFlags(cmd)
	cmd.Flags().String("listen", config.Default().Listen, "the address to listen on")
	cmd.Flags().Bool("sandbox", false, "point every connector at local test servers")
	return cmd
}
