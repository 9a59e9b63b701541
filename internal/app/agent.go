package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sandbox"
	"github.com/usher-onboarding/usher/internal/transport"
)

// AgentProcess describes a built-in agent that runs by itself.
type AgentProcess struct {
	Role string
	// ID defaults to the role and a random suffix. A fixed one lets a restart free its tasks at once.
	ID string
	// Listen is where /health is served, and HealthURL how the server reaches it, if not at that address.
	Listen, HealthURL string
}

// RunAgent works for the server that the settings name, until the context ends, and then drains.
func RunAgent(ctx context.Context, cfg config.Config, p AgentProcess, log *slog.Logger) error {
	client := apiclient.New(cfg.Server, cfg.Token)
	switch endpoints, err := apiclient.Get[sandbox.Endpoints](ctx, client, "/sandbox/endpoints"); {
	case err == nil:
		cfg = inSandbox(cfg, endpoints)
	case apiclient.Status(err) != http.StatusNotFound:
		return fmt.Errorf("reach the server (check --server and USHER_TOKEN): %w", err)
	}
	role, err := BuiltInRole(p.Role, cfg)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", p.Listen)
	if err != nil {
		return err
	}
	if p.ID == "" {
		p.ID = p.Role + "-" + strings.ToLower(rand.Text()[:6])
	}
	if p.HealthURL == "" {
		p.HealthURL = "http://" + listener.Addr().String() + "/health"
	}
	link := transport.NewHTTP(client, log)
	agent := agents.New(agents.Config{
		ID: p.ID, Role: role, MaxLoad: cfg.Agents.MaxLoad, HealthURL: p.HealthURL, DrainTimeout: cfg.Agents.DrainTimeout,
		Registry: link, Publisher: link, Subscriber: link, Log: log,
	})
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(agent.Health())
	})
	health := &http.Server{Handler: mux, ReadHeaderTimeout: headerTimeout}
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() { _ = health.Serve(listener) }) // if it fails, so do the health checks
	if err = agent.Register(ctx); err == nil {
		log.Info("the agent has registered", "agent", p.ID, "listen", listener.Addr().String(), "health_url", p.HealthURL)
		err = agent.Run(ctx)
	}
	return errors.Join(err, link.Close(), health.Close())
}
