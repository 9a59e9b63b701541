package app

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/internal/sandbox"
	"github.com/usher-onboarding/usher/internal/tokens"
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

	engine   *Engine
	listener net.Listener
	handler  http.Handler
	closing  chan struct{}
	log      *slog.Logger
	closers
}

// NewServer opens everything that the service needs. Close it after Run.
func NewServer(ctx context.Context, cfg config.Config, log *slog.Logger) (*Server, error) {
	s := &Server{AdminToken: cfg.AdminToken, closing: make(chan struct{}), log: log}
	if err := s.open(ctx, cfg); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) open(ctx context.Context, cfg config.Config) error {
	rules, err := rulebook.Load(cfg.Playbook, cfg.Policy)
	if err != nil {
		return err
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen); err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	s.URL = "http://" + s.listener.Addr().String()
	s.closers = append(s.closers, func() error { _ = s.listener.Close(); return nil }) // Run may have closed it
	release, err := claimFolder(cfg.Data, cfg.Sandbox)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, release)
	storage, err := OpenStorage(ctx, cfg.Data, Create)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, storage.Close)

	served := api.Config{Views: storage.Views, Closing: s.closing, Log: s.log}
	if cfg.Sandbox {
		box, err := sandbox.Start(filepath.Join(cfg.Data, sandboxDir))
		if err != nil {
			return err
		}
		s.closers = append(s.closers, box.Close)
		cfg, served.Sandbox = inSandbox(cfg, box.Endpoints()), box.Handler()
	}
	roles := make([]agents.Role, len(cfg.Agents.Roles))
	for i, name := range cfg.Agents.Roles {
		if roles[i], err = BuiltInRole(name, cfg); err != nil {
			return err
		}
	}
	if s.engine, err = NewEngine(ctx, storage, cfg, rules, roles, s.log); err != nil {
		return err
	}
	if s.AdminToken == "" {
		var made bool
		if s.AdminToken, made, err = adminToken(cfg.Data); err != nil {
			return err
		} else if made {
			s.NewTokenFile = filepath.Join(cfg.Data, tokenFile)
		}
	}
	served.Commands = s.engine.Commands
	served.Tokens = authenticator{admin: sha256.Sum256([]byte(s.AdminToken)), store: tokens.New(storage.Operations)}
	s.handler = api.New(served)
	return nil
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

type authenticator struct {
	admin [sha256.Size]byte
	store *tokens.Store
}

func (a authenticator) Authenticate(ctx context.Context, secret string) (api.Caller, error) {
	if hash := sha256.Sum256([]byte(secret)); subtle.ConstantTimeCompare(hash[:], a.admin[:]) == 1 {
		return api.Caller{Name: tokens.Admin}, nil
	}
	token, err := a.store.Find(ctx, secret)
	return api.Caller{Name: token.Name, AgentRole: token.AgentRole}, err
}
