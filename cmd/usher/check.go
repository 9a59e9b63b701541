package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/internal/yamlfile"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PLAYBOOK]",
		Short: "Check the settings, the playbook and the policy",
		Long: "Check the settings, the playbook and the policy, and report each fault with its line: misspelt keys, cycles, unknown " +
			"steps, roles and capabilities, and parallel steps that write the same path. It contacts nothing.",
		Example: "  usher check\n  usher check playbook.yaml --policy policy.yaml",
		Args:    atMostOne("the playbook's file"),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && filepath.Base(args[0]) == config.DefaultFile {
				return errors.New("the argument is a playbook: name the settings with --config " + args[0])
			}
			return nil
		},
	}
	asJSON := jsonFlag(cmd)
	rulesFlags(cmd)
	cmd.RunE = runAlone(func(cmd *cobra.Command, args []string) error {
		out := cmd.OutOrStdout()
		summary, err := check(cmd, args)
		problems, located := errors.AsType[yamlfile.Problems](err)
		switch {
		case located && *asJSON:
			for _, p := range problems {
				printJSON(out, p)
			}
		case located:
			fmt.Fprintln(out, problems.Error())
		case err != nil:
			return err
		default:
			if !*asJSON {
				fmt.Fprintln(out, summary)
			}
			return nil
		}
		return fmt.Errorf("faults found: %d", len(problems))
	})
	return cmd
}

func check(cmd *cobra.Command, args []string) (summary string, err error) {
	cfg, err := settings(cmd)
	if err != nil {
		return "", err
	}
	noteUnread(cmd, cfg)
	if len(args) > 0 {
		cfg.Playbook = args[0]
	}
	rules, err := rulebook.Load(cfg.Playbook, cfg.Policy)
	if err != nil {
		return "", err
	}
	cfg.Sandbox, cfg.Agents.Roles = false, config.Roles
	if err := app.CheckRoles(cfg); err != nil {
		return "", err
	}
	hashes := rules.Hashes()
	return fmt.Sprintf("No faults: %d steps and %d roles; playbook %.12s, policy %.12s", len(rules.Playbook.Steps), len(rules.Playbook.Roles), hashes[0], hashes[1]), nil
}
