package app

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/alerts"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/transport"
)

// Engine is the control plane with the agents that run inside it.
type Engine struct {
	*Storage
	Commands *commands.Service

	agents    map[domain.AgentID]*agents.Agent
	transport *transport.Local
	alerts    *alerts.Sender
	log       *slog.Logger
}

// NewEngine joins the parts, and registers an instance of each role as often as the settings say. Registering comes
// before the control loop starts, so that the leases of the process before this one are void from its first turn.
func NewEngine(ctx context.Context, storage *Storage, cfg config.Config, rules *domain.Rules, roles []agents.Role, log *slog.Logger) (*Engine, error) {
	e := &Engine{Storage: storage, agents: map[domain.AgentID]*agents.Agent{}, transport: transport.NewLocal(), log: log}
	e.Commands = commands.New(commands.Config{
		Journal: storage.Journal, Publisher: e.transport, Subscriber: e.transport, OpenWork: storage.Views, Onboarding: rules,
		Probe: e.probe, HealthInterval: cfg.Agents.HealthInterval, MaxBacklog: cfg.MaxBacklog, Log: log,
	})
	var err error
	if e.alerts, err = alerts.New(storage.Journal, storage.Operations, cfg.Alerts.WebhookURL, log); err != nil {
		return nil, err
	}
	var registering errgroup.Group
	for _, role := range roles {
		for n := 1; n <= cfg.Agents.Instances; n++ {
			id := fmt.Sprintf("%s-%03d", role.Name, n)
			agent := agents.New(agents.Config{
				ID: id, Role: role, MaxLoad: cfg.Agents.MaxLoad, DrainTimeout: cfg.Agents.DrainTimeout,
				Registry: e.Commands, Publisher: e.transport, Subscriber: e.transport, Log: log,
			})
			e.agents[domain.AgentID(id)] = agent
			registering.Go(func() error { return agent.Register(ctx) })
		}
	}
	return e, registering.Wait()
}

// Run works until the context ends. The agents then drain while the control plane is still there to hear them.
func (e *Engine) Run(ctx context.Context) error {
	core, stopCore := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCore()
	workers, ctx := errgroup.WithContext(ctx)
	work, stopWork := context.WithCancel(ctx)
	defer stopWork()
	var control errgroup.Group
	control.Go(func() error {
		defer stopWork()
		return e.Commands.Run(core)
	})
	control.Go(func() error { e.Views.Run(core, e.log); return nil })
	control.Go(func() error { e.alerts.Run(core); return nil })
	select {
	case <-e.Commands.Ready():
		for _, agent := range e.agents {
			workers.Go(func() error { return agent.Run(work) })
		}
	case <-work.Done():
	}
	<-work.Done()
	workErr := workers.Wait()
	stopCore()
	err := control.Wait()
	_ = e.transport.Close() // it cannot fail
	if err != nil {
		return err
	}
	return workErr
}

// healthClient follows no redirects and uses no proxy: an agent answers for itself.
var healthClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (e *Engine) probe(ctx context.Context, agent domain.Agent) (health message.Health, err error) {
	if agent.HealthURL == "" {
		if inside := e.agents[agent.ID]; inside != nil {
			return inside.Health(), nil
		}
		return health, commands.ErrAgentGone // it ran inside an earlier server, under other settings
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, agent.HealthURL, nil)
	if err != nil {
		return health, err
	}
	res, err := healthClient.Do(req)
	if err != nil {
		return health, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return health, fmt.Errorf("its health check answered %s", res.Status)
	}
	const maxHealthBytes = 64 << 10
	if json.NewDecoder(io.LimitReader(res.Body, maxHealthBytes)).Decode(&health) != nil {
		health = message.Health{} // a bare 200 is healthy too
	}
	return health, nil
}
