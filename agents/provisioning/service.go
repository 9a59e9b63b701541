package provisioning

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/guard"
)

// maxQuotedBytes is how much of a refusal's body an error repeats.
const maxQuotedBytes = 300

// settings are what every HTTP connector needs.
type settings struct {
	URL, Token string
	Limits     agents.Limits
	Sandbox    bool
}

// service is a JSON API behind a guard. Its name is its key in the configuration, and begins its reason codes.
type service struct {
	settings
	name, mediaType string
	guard           *guard.Guard
}

// newService returns nil for a connector that is not configured.
func newService(name, mediaType string, s settings) (*service, error) {
	s.URL, s.Token = strings.TrimRight(strings.TrimSpace(s.URL), "/"), strings.TrimSpace(s.Token)
	if s.URL == "" {
		return nil, nil
	}
	// Transport errors repeat the URL, so it may hold no secret, and a refused one is not repeated here.
	u, err := url.Parse(s.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.User != nil || strings.ContainsAny(s.URL, "?#") {
		return nil, fmt.Errorf("provisioning.%s.url: give an http or https address with no user, password or query", name)
	}
	return &service{settings: s, name: name, mediaType: mediaType, guard: guard.New(name, guard.Limits(s.Limits))}, nil
}

// reply is an answer that the guard let through: anything but an outage or a rate limit.
type reply struct {
	guard.Reply
	from   *service
	method string
}

func (s *service) call(ctx context.Context, method, path string, body []byte) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Accept", s.mediaType)
	if body != nil {
		req.Header.Set("Content-Type", s.mediaType)
	}
	if s.Token != "" {
		req.Header.Set("Authorization", "Bearer "+s.Token)
	}
	r, err := s.guard.HTTP(req)
	if err != nil {
		return reply{}, agents.Fail(s.name+"_unavailable", err)
	}
	return reply{Reply: r, from: s, method: method}, nil
}

func send[T any](ctx context.Context, s *service, method, path string, body T) (reply, error) {
	raw, err := json.Marshal(body)
	if err != nil {
		return reply{}, err
	}
	return s.call(ctx, method, path, raw)
}

// unsettled is the error for a service that does not show what it has just acknowledged. It may only lag.
func (s *service) unsettled(what string) error {
	return agents.Fail(s.name+"_not_applied", fmt.Errorf("%s: %s", s.name, what))
}

// err returns nil for a success, and otherwise an error with advice.
func (r reply) err() error {
	if r.Status/100 == 2 {
		return nil
	}
	name := r.from.name
	answer := fmt.Sprintf("%s answered %s with %d %q", name, r.method, r.Status, r.quote())
	switch {
	case r.Status == http.StatusConflict, r.Status == http.StatusLocked, r.Status == http.StatusTooEarly:
		return agents.Fail(name+"_busy", fmt.Errorf("%s: another change may be under way", answer))
	case r.Status == http.StatusUnauthorized, r.Status == http.StatusForbidden:
		return agents.Permanent(name+"_unauthorized", fmt.Errorf("%s: check provisioning.%s.token and its rights, then retry", answer, name))
	case r.Status < http.StatusBadRequest, r.Status == http.StatusNotFound, r.Status == http.StatusMethodNotAllowed:
		return agents.Permanent(name+"_bad_url", fmt.Errorf("%s: check provisioning.%s.url, then retry", answer, name))
	}
	return agents.Permanent(name+"_refused", fmt.Errorf("%s: mend what it names and retry, or do the step by hand", answer))
}

// quote returns the start of the body, without the token that some services echo.
func (r reply) quote() string {
	text := string(r.Body)
	if token := r.from.Token; token != "" {
		for _, form := range []string{token, strings.ReplaceAll(token, "/", `\/`), url.QueryEscape(token)} {
			text = strings.ReplaceAll(text, form, "[token]")
		}
	}
	return strings.TrimSpace(text[:min(len(text), maxQuotedBytes)])
}

// decode reads a successful reply, which must be whole: a sign-in page or an empty object is not an answer.
func decode[T interface{ whole() bool }](r reply) (body T, err error) {
	if err := r.err(); err != nil {
		return body, err
	}
	if json.Unmarshal(r.Body, &body) != nil || !body.whole() {
		name := r.from.name
		return body, agents.Fail(name+"_bad_reply",
			fmt.Errorf("%s answered %s with an unexpected body %q: check provisioning.%s.url", name, r.method, r.quote(), name))
	}
	return body, nil
}
