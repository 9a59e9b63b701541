package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/tokens"
)

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "login [NAME]",
		Short:   "Print a one-time link that signs in to the console",
		Long:    "Print a one-time link that signs in to the console, with the name and the role of a token. Without a name, it is the admin's.",
		Example: "  usher login\n  usher login compliance-lead\n  usher login --sign-out ada@example.com",
		Args:    atMostOne("the person's name"),
	}
	signOut := cmd.Flags().Bool("sign-out", false, "end all of this person's sessions and links instead")
	cmd.Flags().String("server", config.Default().Server, "the server's address, unless public_url is set")
	storageFlags(cmd)
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, args []string) (err error) {
		stores, err := app.OpenStores(cmd.Context(), cfg, app.Change)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stores.Close()) }()
		name := cmp.Or(strings.Join(args, ""), tokens.AdminName)
		if *signOut {
			ended, err := tokens.New(stores.Operations).SignOut(cmd.Context(), name)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Sessions and links of %s ended: %d\n", name, ended)
			}
			return err
		}
		console := app.ConsoleURL(cfg)
		link, err := stores.LoginLink(cmd.Context(), console, name)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "This link signs %s in, once, within %.0f minutes:\n", name, tokens.LinkLife.Minutes())
		fmt.Fprintln(cmd.OutOrStdout(), link)
		// Only an address of this machine is tried: browsers may reach another that this process cannot.
		if u, isWeb := guard.WebURL(console); isWeb && cfg.PublicURL == "" && guard.IsLoopback(u.Hostname()) && probe(cmd.Context(), console+"/health") != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "No server answers at %s: start one with usher serve, or give its address with --server.\n", console)
		}
		return nil
	})
	return cmd
}
