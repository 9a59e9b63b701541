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

var errInterrupted = errors.New("interrupted before it had finished: it is safe to run it again")

// interrupted reports whether an error only tells of Ctrl-C, in the words of whichever library noticed it.
func interrupted(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx)))
}

// work is what a command does once its arguments have been accepted.
type work = func(cmd *cobra.Command, args []string) error

// runAlone makes the work of a command that reads no settings, or reads them itself.
func runAlone(do work) work {
	return func(cmd *cobra.Command, args []string) error {
		switch err := do(cmd, args); {
		case err == nil, errors.As(err, new(config.FlagError)):
			return err
		case interrupted(cmd.Context(), err):
			return failure{errInterrupted}
		default:
			return failure{err}
		}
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
	root.SetVersionTemplate("usher {{.Version}}\n")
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
	addCobraCommands(root)
	return root
}

// addCobraCommands adds completion and help, with examples. By themselves, both would take a misspelt word for none.
func addCobraCommands(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Example, completion.Args, completion.RunE = "  source <(usher completion bash)", unknownCommand, showHelp
	for _, shell := range completion.Commands() {
		shell.Example = "  usher completion " + shell.Name()
	}
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  usher help token create"
	help.Args = func(_ *cobra.Command, args []string) error {
		found, rest, _ := root.Find(args)
		return unknownCommand(found, rest)
	}
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// group is a command that only holds others. Its example is the first of each of theirs.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary, Args: unknownCommand, RunE: showHelp}
	var examples []string
	for _, child := range commands {
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(commands...)
	return cmd
}
