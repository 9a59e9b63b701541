package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/internal/whatif"
	"github.com/usher-onboarding/usher/projections"
)

func replayCommand() *cobra.Command {
	var (
		all bool
		at  int
		// policy is the flag alone. The one in the settings is the server's, and makes no what-if.
		policy string
	)
	cmd := &cobra.Command{
		Use:   "replay (ID | --all)",
		Short: "Rebuild an onboarding from the log, and check it",
		Long: "Rebuild an onboarding from the log, check every hash and checksum, and run the orchestrator again over the recorded " +
			"results. It calls no agent, writes nothing, and works while the server runs. It exits with 1 on any divergence.\n\n" +
			"With --policy, it reports instead what would have gone differently under that policy. A difference is then a result, and no failure.",
		Example: "  usher replay ID\n  usher replay ID --at 7\n  usher replay --all --json\n  usher replay --all --policy new.yaml",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case all && len(args) > 0, !all && len(args) != 1:
				return errors.New("give one onboarding's id, or --all")
			case cmd.Flags().Changed("at") && (all || at < 1):
				return errors.New("--at takes the number of one onboarding's event, from 1")
			case cmd.Flags().Changed("policy") && (policy == "" || at > 0):
				return errors.New("--policy takes a file, and does not go with --at")
			}
			return nil
		},
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = run(func(cmd *cobra.Command, cfg config.Config, args []string) (err error) {
		var other domain.Rulebook
		if policy != "" {
			if other, err = rulebook.LoadAll(cfg.Playbook, policy); err != nil {
				return err
			}
		}
		storage, err := app.OpenStorage(cmd.Context(), cfg, app.Read)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, storage.Close()) }()
		switch {
		case policy != "" && all:
			return whatIf(cmd, whatif.New(storage.Journal, other, time.Now()), nil, *asJSON)
		case policy != "":
			return whatIf(cmd, whatif.New(storage.Journal, other, time.Now()), new(typedID(args[0])), *asJSON)
		case all:
			return replayAll(cmd, storage.Journal, *asJSON)
		}
		return replayOne(cmd, storage.Journal, typedID(args[0]), at, *asJSON)
	})
	storageFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "replay every onboarding, and check every record")
	cmd.Flags().IntVar(&at, "at", 0, "stop after this event, and print the state there")
	cmd.Flags().StringVar(&policy, "policy", "", "a policy in YAML, laid over the built-in one, under which to try the history")
	return cmd
}

func replayOne(cmd *cobra.Command, journal *eventstore.Journal, id domain.WorkflowID, at int, asJSON bool) error {
	out := cmd.OutOrStdout()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	opts := projections.ReplayOptions{At: at}
	if !asJSON {
		opts.Each = func(n int, e projections.Event, decision *projections.AuditEntry) { printEvent(table, n, e, decision) }
	}
	result, err := projections.Replay(cmd.Context(), journal, id, opts)
	switch _ = table.Flush(); {
	case errors.Is(err, domain.ErrNotFound):
		return noOnboarding(id)
	case err != nil:
		return err
	case result.Divergence == nil && at > result.Events:
		return fmt.Errorf("--at %d is past the end: there are %d events", at, result.Events)
	case asJSON:
		printJSON(out, result)
	case result.Divergence == nil:
		if at > 0 {
			state, _ := json.MarshalIndent(result.State, "", "  ") // it has just been parsed
			fmt.Fprintf(out, "\n%s\n", state)
		}
		fmt.Fprintf(out, "\n%s: %d events, %d checksums and %d decisions agree\n", result.Status, result.Events, result.Checksums, result.Decisions)
		if result.Erased {
			fmt.Fprintf(out, "The client has been erased, so these checks cannot run: %s.\n", strings.Join(result.NotChecked, ", "))
		}
	}
	if result.Divergence != nil {
		return errors.New("replay diverges at " + result.Divergence.Message)
	}
	return nil
}

func printEvent(w io.Writer, n int, e projections.Event, decision *projections.AuditEntry) {
	var about struct {
		Task string `json:"task_id"`
	}
	_ = json.Unmarshal(e.Data, &about) // most events name no task
	_, task := e.Stream.Split()
	actor, reason := e.Actor, ""
	if decision != nil {
		if about.Task, reason = string(decision.TaskID), decision.Reason; decision.AgentID != "" {
			actor = string(decision.AgentID)
		}
	}
	if about.Task != "" {
		task = about.Task
	}
	_, step, _ := strings.Cut(task, ".")
	fmt.Fprintf(w, "%3d\t%s\t%s\t%s\t%s\t%s\n", n, e.Time.Format("2006-01-02 15:04:05.000"), e.Type, step, actor, quoteOdd(reason))
}

func replayAll(cmd *cobra.Command, journal *eventstore.Journal, asJSON bool) error {
	out := cmd.OutOrStdout()
	var workflows, events, divergences int
	err := projections.ReplayAll(cmd.Context(), journal, func(result projections.Replayed) {
		if events += result.Events; result.ID != "" {
			workflows++
		}
		if result.State = nil; asJSON {
			printJSON(out, result)
		}
		if result.Divergence != nil {
			if divergences++; !asJSON {
				fmt.Fprintln(out, "diverges at", result.Divergence.Message)
			}
		}
	})
	switch {
	case err != nil:
		return err
	case divergences > 0:
		return fmt.Errorf("replayed %s, with %s", count(workflows, "workflow"), count(divergences, "divergence"))
	case !asJSON:
		fmt.Fprintf(out, "Replayed %s with %s, and all agree.\n", count(workflows, "workflow"), count(events, "event"))
	}
	return nil
}
