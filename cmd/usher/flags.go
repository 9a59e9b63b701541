package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/config"
)

// settings lays the flags that were given over the environment and the file.
func settings(cmd *cobra.Command) (config.Config, error) {
	given := map[string]string{}
	for _, name := range []string{"data", "database", "listen", "playbook", "policy", "sandbox", "server"} {
		if cmd.Flags().Changed(name) {
			given[name] = cmd.Flag(name).Value.String()
		}
	}
	return config.Load(cmd.Flag("config").Value.String(), os.Getenv, given)
}

// settingsFile returns the file that a flag or a variable names, or else the default one.
func settingsFile(cmd *cobra.Command) string {
	return cmp.Or(cmd.Flag("config").Value.String(), os.Getenv("USHER_CONFIG"), config.DefaultFile)
}

// noteUnread tells of settings that the user may believe to be in force: those of a file in another folder, and
// misspelt variables.
func noteUnread(cmd *cobra.Command, cfg config.Config) {
	if _, err := os.Stat(settingsFile(cmd)); err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "This folder has no %s, so only variables and defaults apply. Name a file with --config.\n", config.DefaultFile)
	}
	for _, note := range cfg.Unread(os.Environ()) {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
}

// offer has the shell complete a flag's value from a list.
func offer(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func dataFlag(cmd *cobra.Command) {
	cmd.Flags().String("data", config.Default().Data, "the data folder")
	_ = cmd.MarkFlagDirname("data") // the flag exists
}

func storageFlags(cmd *cobra.Command) {
	dataFlag(cmd)
	cmd.Flags().String("database", "", "a postgres:// URL, in place of the data folder's SQLite")
}

func rulesFlags(cmd *cobra.Command) {
	cmd.Flags().String("playbook", "", "a playbook in YAML, in place of the built-in one")
	cmd.Flags().String("policy", "", "a policy in YAML, laid over the built-in one")
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print one JSON object a line")
}

// The checks on arguments below stand in for cobra's, whose messages count them and do not say what they are.

// unknownCommand is the check of a group, which is left with an argument only if none of its commands has that name.
func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes only flags, and %q is not one", cmd.Name(), args[0])
	}
	return nil
}

// atLeastOne takes words such as "the files to read".
func atLeastOne(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("give " + what)
		}
		return nil
	}
}

func atMostOne(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("give only %s, in quotes if it has spaces", what)
		}
		return nil
	}
}

func one(what string) cobra.PositionalArgs { return cobra.MatchAll(atLeastOne(what), atMostOne(what)) }

// typedID takes an id as it may have been typed or pasted.
func typedID(arg string) domain.WorkflowID {
	return domain.WorkflowID(strings.ToLower(strings.TrimSpace(arg)))
}
