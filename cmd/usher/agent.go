package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
)

func agentCommand() *cobra.Command {
	var (
		process app.AgentProcess
		region  string
	)
	roles := strings.Join(config.Roles, ", ")
	cmd := &cobra.Command{
		Use:     "agent --role ROLE",
		Short:   "Run one built-in agent as a process of its own",
		Example: "  USHER_TOKEN=$(usher token create verifier --agent-role verification) usher agent --role verification",
		Args:    noArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if !slices.Contains(config.Roles, process.Role) {
				return fmt.Errorf("--role is one of %s", roles)
			}
			return nil
		},
		RunE: run(func(cmd *cobra.Command, cfg config.Config, _ []string) error {
			if cfg.Token = cmp.Or(cfg.Token, cfg.AdminToken); cfg.Token == "" {
				return errors.New("set USHER_TOKEN to a token from: usher token create NAME --agent-role " + process.Role)
			}
			cfg.Agents.Region = cmp.Or(region, cfg.Agents.Region)
			cfg.Tracing = cfg.Tracing.OrOpenTelemetry(os.Getenv)
			return app.RunAgent(cmd.Context(), cfg, process, processLogger(cmd, cfg.Log))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&process.Role, "role", "", "one of "+roles)
	flags.StringVar(&process.ID, "id", "", "the agent's id; with a fixed one, a restart frees its tasks at once (default ROLE-RANDOM)")
	flags.StringVar(&process.Listen, "listen", "127.0.0.1:0", "the address on which to serve /health")
	flags.StringVar(&process.HealthURL, "health-url", "", "how the server reaches /health (default: at that address)")
	flags.StringVar(&region, "region", "", "the AWS region of the agent's queues (default: the server's home region)")
	flags.String("server", config.Default().Server, "the server to work for")
	offer(cmd, "role", config.Roles...)
	return cmd
}
