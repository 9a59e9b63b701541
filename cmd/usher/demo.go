package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/demo"
)

func demoCommand() *cobra.Command {
	var exit bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Onboard sample clients in a sandbox, and open its console",
		Long: "Onboard three sample clients in a sandbox, leave more cases on its review desk, and print a link to its console.\n" +
			"It reads no settings, and its data goes when it stops.",
		Example: "  usher demo\n  usher demo --exit",
		Args:    noArgs,
		RunE:    runAlone(func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, exit) }),
	}
	cmd.Flags().BoolVar(&exit, "exit", false, "stop when the three samples have ended, with no console")
	return cmd
}

func runDemo(cmd *cobra.Command, exit bool) (err error) {
	cfg := config.Default()
	cfg.Sandbox, cfg.Listen = true, "127.0.0.1:0"
	if cfg.Data, err = os.MkdirTemp("", "usher-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(cfg.Data)) }()
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	server, err := app.NewServer(ctx, cfg, logger(cmd))
	if err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return server.Run(ctx) })
	g.Go(func() error {
		out, client := cmd.OutOrStdout(), apiclient.New(server.URL, server.AdminToken)
		defer client.Close()
		fmt.Fprint(out, "Sandbox: the registry, accounts, workspaces and mail are local test servers.\n\n")
		last, err := demo.Run(ctx, client, out)
		if err != nil || exit {
			stop()
			return err
		}
		if _, err := demo.Stage(ctx, client); err != nil {
			return err
		}
		link, err := server.LoginLink(ctx, "")
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "More cases are waiting for you in the console. This link signs you in, once:\n\n  %s\n\n", link)
		fmt.Fprintf(out, "The sandbox is running at %s until Ctrl-C. From another terminal, try:\n\n", server.URL)
		fmt.Fprintf(out, "  usher login --data %s --server %s\n", cfg.Data, server.URL)
		fmt.Fprintf(out, "  curl -H 'Authorization: Bearer %s' %s/v1/onboardings\n", server.AdminToken, server.URL)
		fmt.Fprintf(out, "  usher replay %s --data %s\n", last, cfg.Data)
		return nil
	})
	return errors.Join(g.Wait(), server.Close())
}
