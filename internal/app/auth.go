package app

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/tokens"
)

// authenticator knows the tokens that the settings give, by their hashes, and those in the store.
type authenticator struct {
	given map[string]api.Caller
	store *tokens.Store
}

func tokenHash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (a authenticator) Authenticate(ctx context.Context, secret string) (api.Caller, error) {
	hash := []byte(tokenHash(secret))
	for known, caller := range a.given {
		if subtle.ConstantTimeCompare(hash, []byte(known)) == 1 {
			return caller, nil
		}
	}
	token, err := a.store.Find(ctx, secret)
	return api.Caller{Name: token.Name, Role: access.Role(token.Role), AgentRole: token.AgentRole}, err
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
	a.given[admin] = api.Caller{Name: tokens.Admin, Role: access.Admin}
	for role, token := range cfg.Agents.Tokens {
		a.given[tokenHash(token)] = api.Caller{Name: role, Role: access.Agent, AgentRole: role}
	}
	return a, nil
}
