package app

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/hex"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/openid"
	"github.com/usher-onboarding/usher/internal/tokens"
)

// authenticator knows the tokens that the settings give, by their hashes, and those in the store.
type authenticator struct {
	given map[string]api.Caller
	// admin is the hash of the admin token.
	admin []byte
	store *tokens.Store
}

func tokenHash(secret string) string { return hex.EncodeToString(tokens.Hash(secret)) }

func (a authenticator) Authenticate(ctx context.Context, secret string) (api.Caller, error) {
	hash := []byte(tokenHash(secret))
	for known, caller := range a.given {
		if subtle.ConstantTimeCompare(hash, []byte(known)) == 1 {
			return caller, nil
		}
	}
	token, err := a.store.Find(ctx, secret)
	return api.Caller{Name: token.Name, Role: token.Role, AgentRole: token.AgentRole}, err
}

// openTokens makes the admin token if the settings give none. Of replicas on one database, the first makes it for all.
func (s *Server) openTokens(ctx context.Context, cfg config.Config, stores *Stores) (authenticator, error) {
	a := authenticator{given: map[string]api.Caller{}, store: tokens.New(stores.Operations)}
	admin := tokenHash(s.AdminToken)
	if s.AdminToken == "" {
		path := filepath.Join(cfg.Data, tokenFile)
		token, made, err := readOrCreate(path, tokens.Generate())
		if admin = tokenHash(token); err == nil && cfg.Database != "" {
			admin, err = stores.settle(ctx, adminTokenSetting, admin)
		}
		switch {
		case err != nil:
			return a, err
		case admin == tokenHash(token):
			if s.AdminToken = token; made {
				s.NewTokenFile = path
			}
		case made:
			_ = os.Remove(path) // it opens nothing
		}
	}
	a.given[admin] = api.Caller{Name: tokens.AdminName, Role: access.Admin}
	for role, token := range cfg.Agents.Tokens {
		a.given[tokenHash(token)] = api.Caller{Name: role, Role: access.Agent, AgentRole: role}
	}
	var err error
	a.admin, err = hex.DecodeString(admin)
	return a, err
}

func (a authenticator) signIn(cfg config.Config) api.SignIn {
	life, provider := cfg.Console.SessionLife, cfg.Console.OIDC
	signIn := api.SignIn{
		Sessions: tokens.Sessions{Store: a.store, Admin: a.admin, Life: life}, SessionLife: life, PublicURL: cfg.PublicURL,
		Reviewers: func(ctx context.Context) ([]string, error) {
			names, err := a.store.Deciders(ctx)
			return slices.Compact(slices.Sorted(slices.Values(append(names, provider.Deciders()...)))), err
		},
	}
	if provider.Issuer != "" {
		signIn.OIDC = openid.New(provider)
	}
	return signIn
}

// LoginLink returns a one-time link that signs a token's holder in to the console. An empty name is the admin's.
func (s *Server) LoginLink(ctx context.Context, name string) (string, error) {
	return s.engine.LoginLink(ctx, s.publicURL(), name)
}

// LoginLink returns a one-time link to the console of the server at base. An empty name is the admin's.
func (s *Stores) LoginLink(ctx context.Context, base, name string) (string, error) {
	secret, err := tokens.New(s.Operations).Link(ctx, cmp.Or(name, tokens.AdminName))
	return api.SignInLink(base, secret), err
}

// publicURL falls back on the address at which a browser on the same machine finds the server.
func (s *Server) publicURL() string {
	return cmp.Or(s.engine.cfg.PublicURL, browsable(s.listener.Addr().String()))
}

// ConsoleURL returns where the settings say that a browser finds the server.
func ConsoleURL(cfg config.Config) string {
	if cfg.Server != config.Default().Server {
		return cmp.Or(cfg.PublicURL, strings.TrimRight(cfg.Server, "/"))
	}
	return cmp.Or(cfg.PublicURL, browsable(cfg.Listen))
}

// browsable returns the address at which a browser on the same machine finds a listener.
func browsable(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
