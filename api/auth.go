package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

// Caller is whom a token stands for.
type Caller = access.Caller

// Authenticator looks up bearer tokens.
type Authenticator interface {
	// Authenticate returns domain.ErrNotFound for a token that is unknown or revoked.
	Authenticate(ctx context.Context, token string) (Caller, error)
}

type credentialKey struct{}

type credential struct {
	Caller
	token string
}

func callerOf(ctx context.Context) credential {
	caller, _ := ctx.Value(credentialKey{}).(credential)
	return caller
}

// revoked reports whether the request's token has been revoked since the request began.
func (s *server) revoked(ctx context.Context) bool {
	_, err := s.Tokens.Authenticate(ctx, callerOf(ctx).token)
	return errors.Is(err, domain.ErrNotFound)
}

func (s *server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		// A webhook's route checks a secret of its own.
		if path := r.URL.Path; path == "/health" || path == "/ready" || path == "/openapi.json" || strings.HasPrefix(path, "/console") || strings.HasPrefix(path, hooksPath) {
			next.ServeHTTP(w, r)
			return
		}
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		token = strings.TrimSpace(token)
		caller, err := s.Tokens.Authenticate(r.Context(), token)
		switch {
		case !strings.EqualFold(scheme, "Bearer") || errors.Is(err, domain.ErrNotFound):
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, problem(http.StatusUnauthorized, "Authorization", "send a valid token as Authorization: Bearer TOKEN"))
		case err != nil:
			writeProblem(w, s.problemFor(r.Context(), err))
		case caller.AgentRole != "" && !forAgents(r):
			writeProblem(w, problem(http.StatusForbidden, "Authorization", "an agent's token opens only the routes of agents"))
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(access.With(r.Context(), caller), credentialKey{}, credential{caller, token})))
		}
	})
}

func forAgents(r *http.Request) bool {
	path := r.URL.Path
	if path == "/v1/agents" {
		return r.Method == http.MethodPost
	}
	return strings.HasPrefix(path, "/v1/agents/") || strings.HasPrefix(path, "/v1/schemas/") || path == "/sandbox/endpoints"
}
