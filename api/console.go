package api

import (
	"net/http"

	"github.com/usher-onboarding/usher/api/internal/console"
	"github.com/usher-onboarding/usher/domain"
	imported "github.com/usher-onboarding/usher/internal/importer/upload"
)

// Console is what the console needs beside the rest of Config.
type Console struct {
	// Rules are those with which an onboarding starts.
	Rules *domain.Rules
	// ReadFile reads a spreadsheet for an import.
	ReadFile imported.Reader
}

func (s *server) consoleRoutes() {
	handler := console.New(console.Config{
		Commands: s.Commands, Views: s.Views, Senders: Senders(s.Views), Agents: s.Registry.Agents, Evidence: s.Evidence,
		Rules: s.Console.Rules, ReadFile: s.Console.ReadFile, Room: s.room, Sandbox: s.Sandbox != nil,
		SingleSignOn: s.SignIn.OIDC != nil, Reviewers: s.SignIn.Reviewers, PublicURL: s.SignIn.PublicURL, Log: s.Log,
	})
	s.router.Handle(console.Root, handler)
	s.router.Handle(console.Root+"/*", handler)
	s.router.Method(http.MethodGet, "/", http.RedirectHandler(console.Root, http.StatusSeeOther))
}
