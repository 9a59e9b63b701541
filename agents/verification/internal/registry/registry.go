// Package registry asks Companies House, GLEIF and VIES, and returns what they said with the replies that said it.
// An error is never an answer: it is a *guard.Deferral, or an *agents.Error that is permanent if only an operator
// can mend it.
package registry

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/guard"
)

// The registries' names in findings, breakers and settings.
const (
	NameCompaniesHouse = "companies_house"
	NameGLEIF          = "gleif"
	NameVIES           = "vies"
)

// Reply is one answer, as it came.
type Reply struct {
	// Request is the method, and the path beneath the registry's address.
	Request   string
	Status    int
	Body      []byte
	FetchedAt time.Time
}

// Connection is what every connector needs.
type Connection struct {
	URL    string
	Limits agents.Limits
	Cache  *Cache
}

// service is the part that the connectors share.
type service struct {
	name, url string
	// key, if set, is sent as the user name.
	key   string
	guard *guard.Guard
	cache *Cache
}

func newService(name string, c Connection) (service, error) {
	s := service{name: name, url: strings.TrimRight(strings.TrimSpace(c.URL), "/"), guard: guard.New(name, guard.Limits(c.Limits)), cache: c.Cache}
	if _, ok := guard.WebURL(s.url); !ok || strings.ContainsAny(s.url, "?#") {
		return s, fmt.Errorf("%s must be an http or https address with no query", s.setting("url"))
	}
	return s, nil
}

// Breaker reports on the registry's circuit breaker.
func (s service) Breaker() message.Breaker { return s.guard.State() }

func (s service) setting(key string) string { return "verification." + s.name + "." + key }

// call makes one request. With a body, it is a POST.
func (s service) call(ctx context.Context, path string, body []byte) (Reply, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return Reply{}, agents.Permanent("registry_refused", fmt.Errorf("check %s: it gives no usable address", s.setting("url")))
	}
	req.Header.Set("Accept", "application/json, application/vnd.api+json")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if s.key != "" {
		req.SetBasicAuth(s.key, "")
	}
	res, err := s.guard.HTTP(req)
	if err != nil {
		return Reply{}, agents.Fail("registry_unavailable", guard.Advise(err, s.setting("url")))
	}
	return Reply{Request: method + " " + path, Status: res.Status, Body: res.Body, FetchedAt: time.Now().UTC().Truncate(time.Second)}, nil
}

func (s service) refused(status int) error {
	if s.key != "" && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		return agents.Permanent("registry_credentials", fmt.Errorf(
			"%s refused the key with status %d: check that %s is a live REST key that this address may use", s.name, status, s.setting("api_key")))
	}
	return agents.Permanent("registry_refused", fmt.Errorf("%s answered with status %d: check %s", s.name, status, s.setting("url")))
}

// garbled is for a maintenance page that comes with a 200, and the like, which must not pass for a verdict.
func (s service) garbled(wanted string) error {
	return agents.Fail("registry_bad_reply", fmt.Errorf("%s answered with something other than %s", s.name, wanted))
}

// cached returns a reply and what read makes of it. Only a reply that can be read is remembered.
func cached[T any](ctx context.Context, s service, key string, fetch func() (Reply, error), read func(Reply) (T, error)) (value T, reply Reply, err error) {
	reply, err = s.cache.get(ctx, s.name+" "+key, func() (Reply, error) {
		reply, err := fetch()
		if err == nil {
			_, err = read(reply)
		}
		return reply, err
	})
	if err == nil {
		value, err = read(reply)
	}
	return value, reply, err
}
