package main

import (
	"cmp"
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/tokens"
)

func tokenCommand() *cobra.Command {
	commands := []*cobra.Command{createTokenCommand(), listTokensCommand(), {
		Use:     "revoke NAME",
		Short:   "Revoke a token and end its console sessions, at once",
		Example: "  usher token revoke billing",
		Args:    one("the token's name"),
		RunE: changeStorage(func(cmd *cobra.Command, storage *app.Storage, args []string) error {
			return tokens.New(storage.Operations).Revoke(cmd.Context(), args[0])
		}),
	}}
	for _, cmd := range commands {
		storageFlags(cmd)
	}
	return group("token", "Make, list and revoke bearer tokens", commands...)
}

func createTokenCommand() *cobra.Command {
	var token tokens.Token
	cmd := &cobra.Command{
		Use:     "create NAME (--role admin|reviewer|submitter|auditor | --agent-role ROLE)",
		Short:   "Make a token, and print it once",
		Long:    "Make a token, and print it once. Its name is recorded, in the clear, with every decision that is made with it.",
		Example: "  usher token create compliance-lead --role reviewer\n  usher token create crm --role submitter\n  usher token create billing --agent-role billing",
		Args:    one("the token's name"),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if token.Name = args[0]; token.Role == "" && token.AgentRole == "" {
				return errors.New("give --role with admin, reviewer, submitter or auditor, or --agent-role for an agent")
			}
			token.Role = cmp.Or(token.Role, access.Agent)
			return token.Check()
		},
		RunE: changeStorage(func(cmd *cobra.Command, storage *app.Storage, _ []string) error {
			secret, err := tokens.New(storage.Operations).Create(cmd.Context(), token)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), secret)
			}
			return err
		}),
	}
	cmd.Flags().StringVar((*string)(&token.Role), "role", "", "admin, reviewer, submitter, auditor or agent")
	cmd.Flags().StringVar(&token.AgentRole, "agent-role", "", "the playbook's role for which an agent's token may work")
	offer(cmd, "role", string(access.Admin), string(access.Reviewer), string(access.Submitter), string(access.Auditor))
	offer(cmd, "agent-role", config.Roles...)
	return cmd
}

func listTokensCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens that have been made, with their roles and dates", Example: "  usher token list", Args: noArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = changeStorage(func(cmd *cobra.Command, storage *app.Storage, _ []string) error {
		list, err := tokens.New(storage.Operations).List(cmd.Context())
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, t := range list {
			if *asJSON {
				printJSON(cmd.OutOrStdout(), t)
			} else {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.Name, t.Role, t.AgentRole, t.Created.Format(time.DateOnly))
			}
		}
		_ = table.Flush()
		return err
	})
	return cmd
}
