package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/config"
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
func RunAgent(ctx context.Context, cfg config.Config, p AgentProcess, log *slog.Logger) (err error) {
	var cs closers
	defer func() { err = errors.Join(err, cs.Close()) }()
	client := apiclient.New(cfg.Server, cfg.Token)
	if cfg, err = followSandbox(ctx, client, cfg); err != nil {
		return err
	}
	role, err := builtInRole(p.Role, cfg, &cs)
	if err != nil {
		return err
	}
	link := transport.NewHTTP(client, log)
	cs = append(cs, link.Close)
	var queues interface {
		watermill.Publisher
		watermill.Subscriber
	} = link
	if cfg.Messages == config.OverSQS {
		queues, err = openSQS(ctx, cfg, log)
		if err := keep(&cs, queues, err); err != nil {
			return err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", p.Listen)
	if err != nil {
		return err
	}
	if p.ID == "" {
		p.ID = p.Role + "-" + strings.ToLower(rand.Text()[:6])
	}
	if p.HealthURL == "" {
		if p.HealthURL, err = reachableAt(listener); err != nil {
			return errors.Join(err, listener.Close())
		}
		p.HealthURL += "/health"
	}
	tracer, err := openTracer(ctx, cfg, "usher-"+p.Role, log)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer tracer.Close()
	agent := agents.New(agents.Config{
		ID: p.ID, Role: tracer.Instrument(role, p.ID), MaxLoad: cfg.Agents.MaxLoad, HealthURL: p.HealthURL, Region: cfg.Agents.Region, DrainTimeout: cfg.Agents.DrainTimeout,
		Registry: link, Files: link, Memory: link, Publisher: queues, Subscriber: queues, Log: log,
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
	return errors.Join(err, health.Close())
}
