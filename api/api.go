// Package api serves Usher over HTTP. It only translates: requests into commands and queries, and errors into problems.
package api

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/api/webhook"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/projections"
)

// Config is what the API serves. Only Registry, Webhooks, Portal and Sandbox may be left out.
// Subscriptions and Console use types that are internal to this module, whose wiring fills them in.
type Config struct {
	Commands *commands.Service
	Views    *projections.Views
	// Registry defaults to the views' own.
	Registry Registry
	Tokens   Authenticator
	// Webhooks are the other systems that may send applications, by the name in their route.
	Webhooks      map[string]*webhook.Source
	Evidence      Evidence
	Subscriptions Subscriptions
	// Metrics answers Prometheus at /metrics.
	Metrics http.Handler
	Console Console
	SignIn  SignIn
	Portal  Portal
	// Relay sees each request that has been authenticated, and may have another replica answer it.
	Relay func(next http.Handler) http.Handler
	// Sandbox serves /sandbox/, and marks the service as a sandbox.
	Sandbox http.Handler
	// Ready closes when the server can be given work.
	Ready <-chan struct{}
	// Closing ends event streams, long polls and long downloads when it is closed, so that a server can shut down.
	Closing <-chan struct{}
	Log     *slog.Logger
}

// Registry lists agents.
type Registry interface {
	Agents(ctx context.Context, p projections.Paging) (projections.Page[projections.RegisteredAgent], error)
}

type server struct {
	Config
	api     huma.API
	router  *chi.Mux
	origins *http.CrossOriginProtection
	// room counts the bytes of the uploads that are in memory.
	room *semaphore.Weighted
}

// New returns the handler of every route.
func New(cfg Config) http.Handler {
	s := &server{Config: cfg, room: semaphore.NewWeighted(request.UploadRoom)}
	if s.Registry == nil {
		s.Registry = s.Views
	}
	router := chi.NewRouter()
	s.router, s.origins = router, s.SignIn.origins()
	router.Use(s.authenticate, s.Relay)
	router.NotFound(s.noRoute)
	router.MethodNotAllowed(s.noRoute)
	s.api = humachi.New(router, routerConfig())
	s.statusRoutes()
	s.applicationRoutes()
	s.mailRoutes()
	s.hookRoutes()
	s.onboardingRoutes()
	s.amendmentRoutes()
	s.documentRoutes()
	s.reviewRoutes()
	s.deskRoutes()
	s.clientRoutes()
	s.auditRoutes()
	s.feedRoutes()
	s.deadLetterRoutes()
	s.agentRoutes()
	s.leasedRoutes()
	s.erasureRoutes()
	s.evidenceRoutes()
	s.subscriptionRoutes()
	s.monitorRoutes()
	s.portalRoutes()
	s.signInRoutes()
	s.consoleRoutes()
	router.Get("/openapi.json", serveJSON(s.openAPIDocument()))
	router.Get("/v1/schemas/assignment.json", serveJSON([]byte(message.AssignmentSchema)))
	router.Get("/v1/schemas/report.json", serveJSON([]byte(message.ReportSchema)))
	if cfg.Sandbox != nil {
		router.Handle("/sandbox/*", cfg.Sandbox)
	}
	return router
}

// Unavailable answers with a 503 problem that asks for the request again.
func Unavailable(w http.ResponseWriter, detail string) {
	problem.New(http.StatusServiceUnavailable, "", detail).RetryAfter(1).Write(w)
}
