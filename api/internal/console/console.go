// Package console serves the pages on which staff work. It renders them on the server from the commands and the views,
// and every page works without its script.
package console

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"path"

	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/api/internal/pages"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/importer/upload"
	"github.com/usher-onboarding/usher/projections"
)

// Root is the path under which the console is served.
const Root = pages.Console

// policy lets a page use the console's own files and nothing else, so no text that reaches a page can run.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the console shows and acts on.
type Config struct {
	Commands *commands.Service
	Views    *projections.Views
	Senders  commands.Senders
	Agents   func(context.Context, projections.Paging) (projections.Page[projections.RegisteredAgent], error)
	Evidence evidence
	// Reviewers names the people to whom a review can be assigned.
	Reviewers func(context.Context) ([]string, error)
	// PublicURL is the origin at which clients reach the service, if it is known.
	PublicURL string
	// Rules are those with which an onboarding starts now.
	Rules    *domain.Rules
	ReadFile upload.Reader
	// Room counts the bytes of the uploads that are in memory.
	Room    *semaphore.Weighted
	Sandbox bool
	// SingleSignOn says that an identity provider is configured.
	SingleSignOn bool
	Log          *slog.Logger
}

// evidence writes an onboarding's evidence file, and audits that.
type evidence interface {
	Export(ctx context.Context, id domain.WorkflowID, by string, w io.Writer) error
}

type console struct {
	Config
	census censusCache
}

// New returns the handler of Root and all beneath it. Its requests must have been authenticated, and checked against
// forgery from other sites.
func New(cfg Config) http.Handler {
	c, mux := &console{Config: cfg}, http.NewServeMux()
	for _, route := range Routes() {
		mux.Handle(route.Method+" "+route.Path, c.handle(route))
		// A refused form is shown at its action's address, which stays in the browser's history and its restored tabs.
		if route.beneathPage {
			mux.HandleFunc("GET "+route.Path, func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, path.Dir(r.URL.EscapedPath()), http.StatusSeeOther)
			})
		}
	}
	mux.Handle(Root+"/{$}", http.RedirectHandler(Root, http.StatusSeeOther))
	mux.Handle("/", c.handle(Route{Needs: access.Follow, serve: func(*visit) error { return domain.ErrNotFound }}))
	return mux
}

func (c *console) handle(route Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		v := &visit{console: c, w: w, r: r, ctx: r.Context(), Caller: access.Of(r.Context()), query: r.URL.Query()}
		if err := v.follow(route); err != nil {
			v.fail(err)
		}
	}
}

func (v *visit) follow(route Route) error {
	switch {
	case route.Open:
	case v.Caller.Role == "":
		return v.askToSignIn()
	case !v.Caller.May(route.Needs):
		return &complaint{Status: http.StatusForbidden, Message: "Your role, " + string(v.Caller.Role) + ", does not allow this. An admin can change your role."}
	}
	if route.Method != http.MethodPost {
		return route.serve(v)
	}
	release, err := v.readForm(route.Files)
	if err == nil {
		defer release()
		err = route.serve(v)
	}
	if err == nil {
		return nil
	}
	// The page of the form is shown again, with all that was typed.
	if v.Complaint = v.complain(err); v.Caller.May(route.backNeeds) && route.back(v) == nil {
		return nil
	}
	return v.Complaint
}
