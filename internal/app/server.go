package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/importer"
	"github.com/usher-onboarding/usher/internal/rulebook"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	// shutdownTimeout is how long requests under way may take to finish.
	shutdownTimeout = 5 * time.Second
)

// Server is the whole service, listening but not yet running.
type Server struct {
	// URL is where it listens.
	URL        string
	AdminToken string
	// NewTokenFile is set when the admin token has only now been made, and says where it is kept.
	NewTokenFile string

	engine         *Engine
	listener       net.Listener
	handler        http.Handler
	ready, closing chan struct{}
	log            *slog.Logger
	closers
}

// NewServer opens everything that the service needs. Close it after Run.
func NewServer(ctx context.Context, cfg config.Config, log *slog.Logger) (*Server, error) {
	s := &Server{AdminToken: cfg.AdminToken, ready: make(chan struct{}), closing: make(chan struct{}), log: log}
	if err := s.open(ctx, cfg); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) open(ctx context.Context, cfg config.Config) error {
	rules, err := rulebook.LoadAll(cfg.Playbook, cfg.Policy)
	if err != nil {
		return err
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen); err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	s.URL = "http://" + s.listener.Addr().String()
	s.closers = append(s.closers, func() error { _ = s.listener.Close(); return nil }) // Run may have closed it
	if cfg.Advertise == "" && cfg.Database != "" {
		if cfg.Advertise, err = reachableAt(s.listener); err != nil {
			return err
		}
	}
	if err := CheckRoles(cfg); err != nil {
		return err
	}
	storage, err := s.openStorage(ctx, cfg)
	if err != nil {
		return err
	}
	known, err := s.openTokens(ctx, cfg, &storage.Stores)
	if err != nil {
		return err
	}
	webhooks, err := openWebhooks(cfg.Intake)
	if err != nil {
		return err
	}
	staff := &builtIns{cfg: cfg, operations: storage.Operations}
	if s.engine, err = NewEngine(ctx, storage, cfg, rules, staff.start, s.log); err != nil {
		return err
	}
	s.engine.Duties = append(s.engine.Duties, s.engine.rescreen, s.engine.pollMailbox, eraser{s.engine, staff}.run, s.engine.expire)
	s.closers = append(s.closers, s.engine.AddSigner(cfg.Audit))
	exporter, err := s.openEvidence(ctx)
	if err != nil {
		return err
	}
	subscribers, err := s.openSubscriptions(ctx, cfg)
	if err != nil {
		return err
	}
	if err := s.addNotices(ctx, cfg); err != nil {
		return err
	}
	served := api.Config{
		Commands: s.engine.Commands, Views: storage.Views, Tokens: known, Webhooks: webhooks, Evidence: exporter, Subscriptions: subscribers,
		Metrics: s.engine.metricsHandler(), Console: api.Console{Rules: rules.Onboarding, ReadFile: importer.ReadUpload},
		SignIn: known.signIn(cfg), Portal: portal(cfg), Relay: s.engine.relay, Ready: s.ready, Closing: s.closing, Log: s.log,
	}
	if cfg.Sandbox {
		served.Sandbox = staff
		staff.cfg.Communications.PublicURL = s.publicURL() // its mail is read on this machine, so a link needs no public_url
	}
	if registry := s.engine.outlets.registry; registry != nil {
		served.Registry = registry
	}
	s.handler = api.New(served)
	return nil
}

func (s *Server) openStorage(ctx context.Context, cfg config.Config) (*Storage, error) {
	release, err := lockFolder(cfg)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, release)
	storage, err := OpenStorage(ctx, cfg, Create)
	if err := keep(&s.closers, storage, err); err != nil {
		return nil, err
	}
	mode := Live
	if cfg.Sandbox {
		mode = Sandbox
	}
	if err := storage.KeepMode(ctx, cfg, mode); err != nil || cfg.Database == "" {
		return storage, err
	}
	if cfg.MasterKey == "" && !cfg.Sandbox {
		s.log.Warn("the master key is kept in the database, beside the keys that it wraps: set master_key, and run usher keys rotate")
	}
	if err = storage.markFiles(ctx); err == nil {
		err = storage.checkFiles(ctx)
	}
	if err != nil {
		s.log.Error("the files cannot be used, and all else goes on", "error", err)
	}
	return storage, nil
}

// Run serves until the context ends. It then answers the requests under way, and lets the agents drain.
func (s *Server) Run(ctx context.Context) error {
	server := &http.Server{
		Handler: s.handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelError),
	}
	engine, stopEngine := context.WithCancel(context.WithoutCancel(ctx))
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return s.engine.Run(engine) })
	g.Go(func() error {
		// Once ready, a replica stays so: one that has lost its database is better kept than replaced.
		if _, _, found := s.engine.awaitLeader(ctx, math.MaxInt64); found {
			close(s.ready)
		}
		return nil
	})
	g.Go(func() error {
		if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	<-ctx.Done()
	close(s.closing)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	stopEngine()
	return g.Wait()
}
