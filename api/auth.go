package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/usher-onboarding/usher/api/internal/pages"
	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

// Caller is whom a token or a session stands for.
type Caller = access.Caller

// Authenticator looks up bearer tokens.
type Authenticator interface {
	// Authenticate returns domain.ErrNotFound for a token that is unknown or revoked.
	Authenticate(ctx context.Context, token string) (Caller, error)
}

// credential looks up a request's token or session, and can do so again while the request lasts.
type credential func(context.Context) (Caller, error)

type credentialKey struct{}

func admitted(r *http.Request, caller Caller, shown credential) *http.Request {
	return r.WithContext(context.WithValue(access.With(r.Context(), caller), credentialKey{}, shown))
}

// revoked reports whether the request's token or session has ended since the request began.
func (s *server) revoked(ctx context.Context) bool {
	shown, ok := ctx.Value(credentialKey{}).(credential)
	if !ok {
		return true
	}
	_, err := shown(ctx)
	return errors.Is(err, domain.ErrNotFound)
}

func (s *server) bearer(r *http.Request) credential {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return func(ctx context.Context) (Caller, error) {
		if !strings.EqualFold(scheme, "Bearer") {
			return Caller{}, domain.ErrNotFound
		}
		return s.Tokens.Authenticate(ctx, strings.TrimSpace(token))
	}
}

// routedPath is the path as the router reads it, so that no spelling is judged as one route and served as another.
func routedPath(r *http.Request) string { return cmp.Or(r.URL.RawPath, r.URL.Path, "/") }

func (s *server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		path := routedPath(r)
		if pages.InConsole(path) || strings.HasPrefix(path, authPath) {
			s.browse(w, r, next)
			return
		}
		// Uptime monitors and the link checkers of mail servers ask with HEAD. The server drops the body.
		if r.Method == http.MethodHead && slices.Contains(open, "GET "+s.router.Find(chi.NewRouteContext(), http.MethodGet, path)) {
			r = r.WithContext(r.Context())
			r.Method = http.MethodGet
		}
		pattern := s.router.Find(chi.NewRouteContext(), r.Method, path)
		route := r.Method + " " + pattern
		if slices.Contains(open, route) {
			next.ServeHTTP(w, r)
			return
		}
		shown := s.bearer(r)
		switch caller, err := shown(r.Context()); {
		case errors.Is(err, domain.ErrNotFound):
			w.Header().Set("WWW-Authenticate", "Bearer")
			problem.New(http.StatusUnauthorized, "Authorization", "send a valid token as Authorization: Bearer TOKEN").Write(w)
		case err != nil:
			problem.For(r.Context(), s.Log, err).Write(w)
		case pattern == "":
			s.noRoute(w, r)
		case !caller.May(permissionFor(r, route)):
			problem.New(http.StatusForbidden, "Authorization", fmt.Sprintf("a token with the role %s does not open this route", caller.Role)).Write(w)
		default:
			next.ServeHTTP(w, admitted(r, caller, shown))
		}
	})
}

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if s.router.Match(chi.NewRouteContext(), method, routedPath(r)) {
			w.Header().Add("Allow", method)
		}
	}
	if w.Header().Get("Allow") == "" {
		problem.New(http.StatusNotFound, "", "there is no such route: /openapi.json lists them").Write(w)
		return
	}
	problem.New(http.StatusMethodNotAllowed, "", "this route does not take that method").Write(w)
}
