package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/bench"
)

const (
	maxInFlight = 10_000
	// benchGC is the setting that the peers are measured with. GOGC overrides it.
	benchGC = 400
)

func benchCommand() *cobra.Command {
	var (
		opts    bench.Options
		profile string
	)
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure the engine on five no-op steps",
		Long: "Measure the engine on five no-op steps, with dispatch, schema checks, sealing, hashes, fsync and views all on. " +
			"It works in a new folder under the system's temporary one (TMPDIR), which must be on a real disk.",
		Example: "  usher bench\n  usher bench -c 1 -t 4s\n  usher bench --data bench-data -n 100000",
		Args:    noArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if opts.InFlight < 1 || opts.InFlight > maxInFlight || opts.Duration <= 0 || opts.Count < 0 {
				return fmt.Errorf("-c is from 1 to %d, -t is a time such as 8s, and -n is a count", maxInFlight)
			}
			return nil
		},
		RunE: runAlone(func(cmd *cobra.Command, _ []string) (err error) {
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(benchGC)
			}
			if opts.Dir == "" {
				if opts.Dir, err = os.MkdirTemp("", "usher-bench-"); err != nil {
					return err
				}
				defer func() { err = errors.Join(err, os.RemoveAll(opts.Dir)) }()
			}
			if profile != "" {
				f, err := os.Create(profile)
				if err != nil {
					return err
				}
				defer f.Close()
				if err := pprof.StartCPUProfile(f); err != nil {
					return err
				}
				defer pprof.StopCPUProfile()
			}
			result, err := bench.Run(cmd.Context(), opts, logger(cmd))
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%d agents ran; every result was checked, and %d workflows were replayed\n", result.Agents, result.Replayed)
			printJSON(cmd.OutOrStdout(), result)
			return nil
		}),
	}
	cmd.Flags().IntVarP(&opts.InFlight, "concurrency", "c", 50, "workflows in flight")
	cmd.Flags().DurationVarP(&opts.Duration, "time", "t", 8*time.Second, "how long new workflows are started")
	cmd.Flags().IntVarP(&opts.Count, "count", "n", 0, "run this many workflows, in place of -t")
	cmd.Flags().BoolVar(&opts.Idempotent, "idempotent", false, "start each workflow with an idempotency key")
	cmd.Flags().StringVar(&opts.Dir, "data", "", "measure in this folder and keep it; it must hold nothing but earlier runs")
	cmd.Flags().StringVar(&opts.Database, "database", "", "measure on this PostgreSQL database, which must hold nothing but earlier runs")
	cmd.Flags().StringVar(&profile, "profile", "", "write a CPU profile to this file")
	return cmd
}
