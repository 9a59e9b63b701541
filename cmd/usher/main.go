// Command usher takes business clients from application to kickoff call, and can prove how.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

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

// run makes a command's work, which starts once its arguments have been accepted and its settings read.
func run(work func(cmd *cobra.Command, cfg config.Config, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := settings(cmd)
		if err == nil {
			err = work(cmd, cfg, args)
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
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
	cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	var examples []string
	for _, child := range commands {
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(commands...)
	return cmd
}

// settings lays the flags that were given over the environment and the file.
func settings(cmd *cobra.Command) (config.Config, error) {
	flags := cmd.Flags()
	cfg, err := config.Load(flags.Lookup("config").Value.String(), os.Getenv)
	for name, setting := range map[string]*string{
		"data": &cfg.Data, "database": &cfg.Database, "listen": &cfg.Listen, "playbook": &cfg.Playbook, "policy": &cfg.Policy, "server": &cfg.Server,
	} {
		if flags.Changed(name) {
			*setting = flags.Lookup(name).Value.String()
		}
	}
	if flags.Changed("sandbox") {
		cfg.Sandbox = flags.Lookup("sandbox").Value.String() == "true"
	}
	return cfg, err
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

func printJSON[T any](w io.Writer, value T) {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // like any other print
}
