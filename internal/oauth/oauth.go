// Package oauth gets and caches OAuth2 access tokens, by client credentials or by a refresh token.
package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/guard"
)

// Config says where tokens come from. With a refresh token that grant is used, and otherwise client credentials.
type Config struct {
	TokenURL     string   `yaml:"token_url"`
	ClientID     string   `yaml:"client_id"`
	ClientSecret string   `yaml:"client_secret"`
	Scopes       []string `yaml:"scopes"`
	RefreshToken string   `yaml:"refresh_token"`
}

// IsSet reports whether any of the settings is given.
func (c Config) IsSet() bool {
	return c.TokenURL+c.ClientID+c.ClientSecret+c.RefreshToken != "" || len(c.Scopes) > 0
}

// Check returns the first fault, in words that start with the setting's key. Settings that are all empty have none.
func (c Config) Check() error {
	u, ok := guard.WebURL(c.TokenURL)
	switch {
	case !c.IsSet():
		return nil
	case !ok || u.Scheme != "https" && !guard.IsLoopback(u.Hostname()):
		return errors.New("token_url must start with https://")
	case c.ClientID == "":
		return errors.New("client_id is required")
	case c.ClientSecret == "" && c.RefreshToken == "":
		return errors.New("client_secret is required, unless there is a refresh_token")
	}
	return nil
}

// ErrRefused is in the error when the token endpoint turns the credentials down, so that trying again cannot help.
var ErrRefused = errors.New("the token endpoint refused the credentials")

const (
	// unstatedLife is how long a token is used when the reply gives no lifetime.
	unstatedLife = 5 * time.Minute
	maxLife      = 24 * time.Hour
	// margin is how long before its end a token is replaced, or half its life if that is less.
	margin = time.Minute
)

// Source hands out access tokens. It is safe for concurrent use, and asks for one token at a time.
type Source struct {
	guard *guard.Guard
	now   func() time.Time
	// turn is a lock on the rest, which a caller can stop waiting for.
	turn   chan struct{}
	cfg    Config
	token  string
	until  time.Time
	inBody bool // the endpoint wants the client's secret in the body, not in a header
}

// New returns a Source, which contacts nobody until a token is asked for.
func New(cfg Config) *Source {
	return &Source{cfg: cfg, guard: guard.New("the token endpoint", guard.Limits{}), now: time.Now, turn: make(chan struct{}, 1)}
}

// Token returns an access token. Its errors hold no secret: they are ErrRefused, a *guard.Deferral or a passing fault.
func (s *Source) Token(ctx context.Context) (string, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if s.token != "" && s.now().Before(s.until) {
		return s.token, nil
	}
	if err := s.cfg.Check(); err != nil {
		return "", fmt.Errorf("%w: %w", ErrRefused, err)
	}
	err := s.renew(ctx, s.inBody)
	if errors.Is(err, ErrRefused) && s.cfg.ClientSecret != "" {
		// Endpoints differ in where they want the secret, and in how they say so.
		if other := s.renew(ctx, !s.inBody); other == nil {
			s.inBody, err = !s.inBody, nil
		} else if !errors.Is(other, ErrRefused) {
			err = other
		}
	}
	if err != nil {
		return "", err
	}
	return s.token, nil
}

// Forget drops a token that a service has turned down, so that the next call gets a new one.
func (s *Source) Forget(token string) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.token == token {
		s.token = ""
	}
}

// errorCodes are the only words of a refusal that are repeated, since the rest may echo what was sent.
var errorCodes = []string{
	"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope", "access_denied",
}

func (s *Source) renew(ctx context.Context, inBody bool) error {
	req, err := s.request(ctx, inBody)
	if err != nil {
		return errors.New("token_url is not an address")
	}
	asked := s.now()
	reply, err := s.guard.HTTP(req)
	if err != nil {
		return err
	}
	var got struct {
		AccessToken  string      `json:"access_token"`
		RefreshToken string      `json:"refresh_token"`
		ExpiresIn    json.Number `json:"expires_in"` // some endpoints quote it
		Error        string      `json:"error"`
	}
	_ = json.Unmarshal(reply.Body, &got) // what cannot be read is missed below
	switch {
	case slices.Contains(errorCodes, got.Error):
		return fmt.Errorf("%w (%s): check the oauth settings", ErrRefused, got.Error)
	case reply.Status != http.StatusOK:
		return fmt.Errorf("%w (HTTP %d): check token_url and the other oauth settings", ErrRefused, reply.Status)
	case got.AccessToken == "" || strings.ContainsFunc(got.AccessToken, func(r rune) bool { return r < ' ' || r > '~' }):
		return errors.New("the token endpoint's reply holds no access token: check token_url")
	}
	life := unstatedLife
	if seconds, err := got.ExpiresIn.Float64(); err == nil && seconds > 0 {
		life = time.Duration(min(seconds, maxLife.Seconds()) * float64(time.Second))
	}
	s.token, s.until = got.AccessToken, asked.Add(life-min(margin, life/2))
	if s.cfg.RefreshToken != "" {
		s.cfg.RefreshToken = cmp.Or(got.RefreshToken, s.cfg.RefreshToken)
	}
	return nil
}

func (s *Source) request(ctx context.Context, inBody bool) (*http.Request, error) {
	c := s.cfg
	form := url.Values{"grant_type": {"client_credentials"}}
	if c.RefreshToken != "" {
		form = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.RefreshToken}}
	}
	if len(c.Scopes) > 0 {
		form.Set("scope", strings.Join(c.Scopes, " "))
	}
	inHeader := !inBody && c.ClientSecret != ""
	if !inHeader {
		form.Set("client_id", c.ClientID)
	}
	if inBody {
		form.Set("client_secret", c.ClientSecret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.TokenURL, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Accept", "application/json")
	if inHeader {
		req.SetBasicAuth(url.QueryEscape(c.ClientID), url.QueryEscape(c.ClientSecret))
	}
	return req, nil
}
