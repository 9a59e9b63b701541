// Package openid signs staff in at an OpenID Connect provider, by the code flow with PKCE and a nonce.
package openid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/usher-onboarding/usher/internal/access"
)

// Config names the provider, and says who gets which role.
type Config struct {
	Issuer       string `yaml:"issuer"`
	ClientID     string `yaml:"client_id"`
	ClientSecret string `yaml:"client_secret"`
	// Scopes are asked for beside openid, email and profile.
	Scopes []string `yaml:"scopes"`
	// NameClaim names the person in the log (email, which the provider must have verified).
	NameClaim string `yaml:"name_claim"`
	// RolesClaim holds the person's groups (groups). Dots reach into an object.
	RolesClaim string `yaml:"roles_claim"`
	// Groups gives roles by the values of that claim, and People by name.
	Groups Roles `yaml:"groups"`
	People Roles `yaml:"people"`
}

// Roles lists who has each role. Someone in several lists gets the first.
type Roles struct {
	Admin     []string `yaml:"admin"`
	Reviewer  []string `yaml:"reviewer"`
	Auditor   []string `yaml:"auditor"`
	Submitter []string `yaml:"submitter"`
}

var ranked = []access.Role{access.Admin, access.Reviewer, access.Auditor, access.Submitter}

func (r Roles) lists() [][]string { return [][]string{r.Admin, r.Reviewer, r.Auditor, r.Submitter} }

// GivesRoles reports whether anyone could sign in.
func (c Config) GivesRoles() bool {
	return len(slices.Concat(append(c.Groups.lists(), c.People.lists()...)...)) > 0
}

// Deciders returns the listed people who may decide reviews, by the names that they sign in under.
func (c Config) Deciders() (names []string) {
	for _, name := range slices.Concat(c.People.Admin, c.People.Reviewer) {
		names = append(names, canonical(name))
	}
	return names
}

func canonical(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (c Config) role(name string, groups []string) access.Role {
	for i, role := range ranked {
		if slices.ContainsFunc(c.People.lists()[i], func(listed string) bool { return canonical(listed) == name }) ||
			slices.ContainsFunc(c.Groups.lists()[i], func(listed string) bool { return slices.Contains(groups, listed) }) {
			return role
		}
	}
	return ""
}

const callTimeout = 15 * time.Second

// Provider is one identity provider. It is first contacted at the first sign-in, so its outage stops nothing else.
type Provider struct {
	cfg   Config
	found atomic.Pointer[oidc.Provider]
}

// New returns the provider that the settings name.
func New(cfg Config) *Provider { return &Provider{cfg: cfg} }

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: callTimeout})
}

func (p *Provider) client(ctx context.Context, callback string) (*oidc.Provider, *oauth2.Config, error) {
	found := p.found.Load()
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(withClient(ctx), p.cfg.Issuer); err != nil {
			return nil, nil, fmt.Errorf("check console.oidc.issuer: %w", err)
		}
		p.found.Store(found)
	}
	return found, &oauth2.Config{
		ClientID: p.cfg.ClientID, ClientSecret: p.cfg.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: callback,
		Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, p.cfg.Scopes...),
	}, nil
}

// Begin returns the address at which the provider asks the person who they are.
func (p *Provider) Begin(ctx context.Context, callback, state, nonce, verifier string) (string, error) {
	_, client, err := p.client(ctx, callback)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), nil
}

// Finish returns whom the provider's code stands for. The role is empty if the settings give them none.
func (p *Provider) Finish(ctx context.Context, callback, code, nonce, verifier string) (access.Caller, error) {
	var nobody access.Caller
	found, client, err := p.client(ctx, callback)
	if err != nil {
		return nobody, err
	}
	ctx = withClient(ctx)
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text could repeat a secret
		return nobody, fmt.Errorf("the provider answered the code with %d (%.40s): check console.oidc.client_id and client_secret", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return nobody, err
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := found.Verifier(&oidc.Config{ClientID: p.cfg.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nobody, err
	}
	if id.Nonce != nonce {
		return nobody, errors.New("the ID token belongs to another sign-in")
	}
	var said claims
	if err := id.Claims(&said); err != nil {
		return nobody, err
	}
	// Some providers keep the ID token thin, and say the rest only when they are asked.
	if found.UserInfoEndpoint() != "" && !p.complete(said) {
		var more claims
		if info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token)); err == nil && info.Subject == id.Subject && info.Claims(&more) == nil {
			said = said.with(more)
		}
	}
	name, err := p.name(said)
	if err != nil {
		return nobody, err
	}
	return access.Caller{Name: name, Role: p.cfg.role(name, p.groups(said))}, nil
}

func (p *Provider) complete(said claims) bool {
	name, err := p.name(said)
	return err == nil && p.cfg.role(name, p.groups(said)) != ""
}

func (p *Provider) groups(said claims) []string {
	return said.values(cmp.Or(p.cfg.RolesClaim, "groups"))
}

func (p *Provider) name(said claims) (string, error) {
	claim := cmp.Or(p.cfg.NameClaim, "email")
	names := said.values(claim)
	switch verified := string(said["email_verified"]); {
	case len(names) != 1:
		return "", fmt.Errorf("the provider sent no %s claim: set console.oidc.name_claim to one that it sends", claim)
	case claim == "email" && verified != "true" && verified != `"true"`:
		return "", errors.New("the provider has not verified the address: verify it there, or set console.oidc.name_claim to a claim that people cannot choose")
	}
	return canonical(names[0]), nil
}
