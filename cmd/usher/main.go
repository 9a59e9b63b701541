// Command usher takes business clients from application to kickoff call, and can prove how.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	command, err := rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "usher:", err)
	if errors.As(err, new(failure)) {
		os.Exit(exitFailure)
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	os.Exit(exitUsage)
}

// failure is the error of a command that was rightly called. Any other is wrong usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// work is what a command does once its arguments have been accepted.
type work = func(cmd *cobra.Command, args []string) error

// runAlone makes the work of a command that reads no settings, or reads them itself.
func runAlone(do work) work {
	return func(cmd *cobra.Command, args []string) error {
		if err := do(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// run makes the work of a command that needs the settings.
func run(do func(cmd *cobra.Command, cfg config.Config, args []string) error) work {
	return runAlone(func(cmd *cobra.Command, args []string) error {
		cfg, err := settings(cmd)
		if err != nil {
			return err
		}
		return do(cmd, cfg, args)
	})
}

// changeStorage makes the work of a command that changes a data folder beside its server.
func changeStorage(do func(cmd *cobra.Command, storage *app.Storage, args []string) error) work {
	return run(func(cmd *cobra.Command, cfg config.Config, args []string) error {
		storage, err := app.OpenStorage(cmd.Context(), cfg, app.Change)
		if err != nil {
			return err
		}
		return errors.Join(do(cmd, storage, args), storage.Close())
	})
}

func rootCommand() *cobra.Command {
	root := group("usher", "Take business clients from application to kickoff call, and prove how")
	root.Example, root.Version = "  usher demo\n  usher init\n  usher serve --sandbox", build().String()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().String("config", "", "the settings file (default "+config.DefaultFile+", if it exists)")
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	section("Start:", demoCommand(), initCommand(), checkCommand(), doctorCommand(), serveCommand(), loginCommand())
	section("Work:", importCommand(), docCommand(), matchCommand(), mailCommand())
	section("Prove:", auditCommand(), replayCommand())
	section("Operate:", agentCommand(), tokenCommand(), keysCommand(), backupCommand(), restoreCommand(), logCommand(), projectionsCommand(), healthCommand(), benchCommand())
	root.AddCommand(versionCommand())
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Example = "  source <(usher completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  usher completion " + shell.Name()
	}
	return root
}

// group is a command that only holds others. Its example is the first of each of theirs.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary, Args: unknownCommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	var examples []string
	for _, child := range commands {
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(commands...)
	return cmd
}
