package provisioning

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/oauth"
)

// service is a JSON API behind a guard. Its name begins its reason codes.
type service struct {
	name, mediaType string
	// setting is its place in the configuration, and credential the key beneath that to check after a 401.
	setting, credential string
	base                *url.URL
	header              http.Header
	tokens              *oauth.Source
	secrets             template.Secrets
	guard               *guard.Guard
	sandbox             bool
}

// newService's errors start with the key at fault, and repeat no value.
func newService(name, setting string, c System) (*service, error) {
	s := &service{
		name: name, setting: setting, credential: "token", mediaType: "application/json", header: http.Header{},
		guard: guard.New(name, guard.Limits(c.Limits)), sandbox: c.Sandbox,
	}
	if c.Type == TypeSCIM {
		s.mediaType = "application/scim+json"
	}
	var public template.Secrets
	for _, field := range []struct {
		key  string
		text *string
		read *template.Secrets
	}{
		{"url", &c.URL, &public}, {"token", &c.Token, &s.secrets}, {"oauth.token_url", &c.OAuth.TokenURL, &public},
		{"oauth.client_id", &c.OAuth.ClientID, &public}, {"oauth.client_secret", &c.OAuth.ClientSecret, &s.secrets},
		{"oauth.refresh_token", &c.OAuth.RefreshToken, &s.secrets},
	} {
		text, err := field.read.Expand(strings.TrimSpace(*field.text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field.key, err)
		}
		*field.text = text
		field.read.Add(text)
	}
	u, ok := guard.WebURL(strings.TrimRight(c.URL, "/"))
	if !ok || u.User != nil || strings.ContainsAny(c.URL, "?#") {
		return nil, errors.New("url: give an http or https address with no user, password or query")
	}
	s.base = u
	return s, s.authenticate(c)
}

func (s *service) authenticate(c System) error {
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		value, err := s.secrets.Expand(strings.TrimSpace(c.Headers[name]))
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return errors.New("headers: one has a name that HTTP does not allow")
		case err != nil:
			return fmt.Errorf("headers.%s: %w", name, err)
		case !httpguts.ValidHeaderFieldValue(value), strings.Contains(c.Headers[name], "{{"):
			return fmt.Errorf("headers.%s: give one line, and put a header with a placeholder under its call", name)
		}
		s.header.Set(name, value)
		s.noteCredential(name, value)
	}
	grant, given := oauth.Config(c.OAuth), s.header.Get("Authorization") != ""
	switch err := grant.Check(); {
	case err != nil:
		return fmt.Errorf("oauth.%w", err)
	case grant.IsSet() && (given || c.Token != ""), given && c.Token != "":
		return errors.New("token: give only one of token, oauth and an Authorization header")
	case !httpguts.ValidHeaderFieldValue(c.Token):
		return errors.New("token: give one line")
	case grant.IsSet():
		s.tokens, s.credential = oauth.New(grant), "oauth"
	case c.Token != "":
		s.header.Set("Authorization", "Bearer "+c.Token)
	case len(c.Headers) > 0:
		s.credential = "headers"
	}
	return nil
}

var credentialHeader = regexp.MustCompile(`(?i)auth|api-?key|token|secret|password|cookie`)

// noteCredential hides a credential that was written into the configuration itself, less any scheme before it.
func (s *service) noteCredential(header, value string) {
	if credentialHeader.MatchString(header) {
		s.secrets.Add(value[strings.LastIndexByte(value, ' ')+1:])
	}
}

// request is a call whose path has been escaped.
type request struct {
	method, path string
	header       http.Header
	body         []byte
}

// call tries once more with a new OAuth token after a 401, since the last may have been revoked.
func (s *service) call(ctx context.Context, req request) (reply, error) {
	r, err := s.callOnce(ctx, req)
	if err == nil && r.Status == http.StatusUnauthorized && s.tokens != nil {
		s.tokens.Forget(r.token)
		return s.callOnce(ctx, req)
	}
	return r, err
}

func (s *service) callOnce(ctx context.Context, call request) (reply, error) {
	r := reply{from: s, method: call.method}
	req, err := http.NewRequestWithContext(ctx, call.method, s.base.String()+call.path, bytes.NewReader(call.body))
	if err != nil { // it repeats the address
		return r, agents.Permanent(s.name+"_bad_url", fmt.Errorf("a call's address is not a URL: check %s", s.setting))
	}
	r.url = req.URL
	req.Header.Set("Accept", s.mediaType)
	if len(call.body) > 0 {
		req.Header.Set("Content-Type", s.mediaType)
	}
	maps.Copy(req.Header, s.header)
	maps.Copy(req.Header, call.header)
	if req.Header.Get("Idempotency-Key")+req.Header.Get("X-Idempotency-Key") != "" {
		req.GetBody = nil // or the transport would send it again after a cut, with no look-up first
	}
	if s.tokens != nil {
		if r.token, err = s.tokens.Token(ctx); errors.Is(err, oauth.ErrRefused) {
			return r, agents.Permanent(s.name+"_unauthorized", fmt.Errorf("%s.oauth: %w", s.setting, err))
		} else if err != nil {
			return r, agents.Fail(s.name+"_unavailable", fmt.Errorf("%s: %w", s.name, err))
		}
		req.Header.Set("Authorization", "Bearer "+r.token)
	}
	if r.Reply, err = s.guard.HTTP(req); err != nil {
		if gravityOf(err) != deferred && s.secrets.In(err.Error(), r.token) {
			err = errors.New(s.secrets.Hide(err.Error(), r.token))
		}
		return r, agents.Fail(s.name+"_unavailable", err)
	}
	return r, nil
}

func (s *service) get(ctx context.Context, path string) (reply, error) {
	return s.call(ctx, request{method: http.MethodGet, path: path})
}

// unsettled is the error for a service that does not show what it has just acknowledged. It may only lag.
func (s *service) unsettled(format string, args ...any) error {
	return agents.Fail(s.name+"_not_applied", fmt.Errorf("%s: %s", s.name, fmt.Sprintf(format, args...)))
}
