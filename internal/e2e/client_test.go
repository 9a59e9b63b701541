package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var web = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

// client calls a server with one token.
type client struct {
	t          *testing.T
	url, token string
}

func (c client) as(token string) client {
	c.token = token
	return c
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// request takes headers as names and values in turn.
func (c client) request(method, path, body string, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	return web.Do(req)
}

// try is send for other goroutines, and for a server that may be gone.
func (c client) try(method, path, body string, headers ...string) (reply, error) {
	res, err := c.request(method, path, body, headers...)
	if err != nil {
		return reply{t: c.t}, err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	return reply{c.t, res.StatusCode, res.Header, string(text)}, err
}

func (c client) send(method, path, body string, headers ...string) reply {
	c.t.Helper()
	r, err := c.try(method, path, body, headers...)
	require.NoError(c.t, err)
	return r
}

func (r reply) want(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, r.body)
	return r
}

// problem requires an RFC 9457 problem with the status.
func (r reply) problem(status int) problem {
	r.t.Helper()
	p := parse[problem](r.t, r.want(status).body)
	assert.Equal(r.t, "application/problem+json", r.header.Get("Content-Type"))
	assert.Equal(r.t, status, p.Status)
	return p
}

// accepted returns the id of a new onboarding.
func (r reply) accepted() string {
	r.t.Helper()
	return parse[onboarding](r.t, r.want(202).body).ID
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func get[T any](c client, path string) T {
	c.t.Helper()
	return parse[T](c.t, c.send("GET", path, "").want(200).body)
}

// list reads every page of a list, in the largest pages unless the path has a limit.
func list[T any](c client, path string) (items []T) {
	c.t.Helper()
	path, rest, _ := strings.Cut(path, "?")
	query, err := url.ParseQuery(rest)
	require.NoError(c.t, err)
	if !query.Has("limit") {
		query.Set("limit", "1000")
	}
	for {
		p := get[page[T]](c, path+"?"+query.Encode())
		if items = append(items, p.Items...); p.Next == "" {
			return items
		}
		query.Set("after", p.Next)
	}
}

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func each[T, V any](items []T, value func(T) V) (values []V) {
	for _, item := range items {
		values = append(values, value(item))
	}
	return values
}

// The sandbox's registry knows companies from active as trading, and those from dissolved as dissolved.
const (
	active    = 90000001
	dissolved = 99000001
)

// application returns a sample company's, with any further members.
func application(number int, members ...string) string {
	return fmt.Sprintf(`{"company": {"name": "Sample %d Ltd", "country": "GB", "registration_number": "%[1]d"},
		"contact": {"name": "Sample Contact", "email": "contact@sample-%[1]d.example"}%s}`,
		number, strings.Join(append([]string{""}, members...), ", "))
}

func (c client) apply(body string) string {
	c.t.Helper()
	return c.send("POST", "/v1/onboardings", body).accepted()
}

func (c client) onboarding(id string) onboarding {
	c.t.Helper()
	return get[onboarding](c, "/v1/onboardings/"+id)
}

// until waits for an onboarding to meet a condition, and fails at once if it ends without.
func (c client) until(id, what string, reached func(onboarding) bool) (o onboarding) {
	c.t.Helper()
	await(c.t, what, func() bool {
		o = c.onboarding(id)
		done := reached(o)
		require.True(c.t, done || o.EndedAt.IsZero(), "it ended as %s, before %s: %+v", o.Status, what, o.Steps)
		return done
	})
	return o
}

func (c client) awaitStatus(id, status string) onboarding {
	c.t.Helper()
	return c.until(id, "status "+status, func(o onboarding) bool { return o.Status == status })
}

func (c client) awaitStep(id, name, status string) onboarding {
	c.t.Helper()
	return c.until(id, "step "+name+" to be "+status, func(o onboarding) bool { return o.step(name).Status == status })
}

// awaitAll waits until nothing is running, and requires that exactly these onboardings have completed.
func (c client) awaitAll(ids []string) {
	c.t.Helper()
	var all []onboarding
	await(c.t, "all onboardings to end", func() bool {
		if len(get[page[onboarding]](c, "/v1/onboardings?status=running&limit=1").Items) > 0 {
			return false
		}
		all = list[onboarding](c, "/v1/onboardings")
		return len(all) >= len(ids) && !slices.ContainsFunc(all, func(o onboarding) bool { return o.Status == "running" })
	})
	require.Empty(c.t, where(all, func(o onboarding) bool { return o.Status != "completed" }))
	require.Equal(c.t, slices.Sorted(slices.Values(ids)), each(all, func(o onboarding) string { return o.ID }))
}

// awaitReview returns an onboarding's open review with the reason.
func (c client) awaitReview(id, reason string) review {
	c.t.Helper()
	var found []review
	c.until(id, "a review for "+reason, func(onboarding) bool {
		found = where(list[review](c, "/v1/reviews?onboarding="+id), func(r review) bool { return slices.Contains(r.Reasons, reason) })
		return len(found) > 0
	})
	return found[0]
}

func (c client) decide(r review, decision string) reply {
	c.t.Helper()
	return c.send("POST", "/v1/reviews/"+r.ID+"/decision", fmt.Sprintf(`{"decision": %q, "reason": "checked by hand"}`, decision))
}

// audit returns one kind of decision, for one onboarding or for all.
func (c client) audit(id, decision string) []entry {
	c.t.Helper()
	return where(list[entry](c, "/v1/audit?onboarding="+id), func(e entry) bool { return e.Decision == decision })
}

func (c client) awaitAudit(id, decision string) (found []entry) {
	c.t.Helper()
	await(c.t, "the audit log to show "+decision, func() bool {
		found = c.audit(id, decision)
		return len(found) > 0
	})
	return found
}

// events returns an onboarding's events of one type.
func (c client) events(id, kind string) []event {
	c.t.Helper()
	return where(list[event](c, "/v1/onboardings/"+id+"/events"), func(e event) bool { return e.Type == kind })
}

func (c client) fault(service, fault string) {
	c.t.Helper()
	c.send("PUT", "/sandbox/faults/"+service, fault).want(204)
}

func (c client) mend(service string) {
	c.t.Helper()
	c.send("DELETE", "/sandbox/faults/"+service, "").want(204)
}

// caught counts the requests that a service's fault has caught.
func (c client) caught(service string) int {
	c.t.Helper()
	for _, f := range list[fault](c, "/sandbox/faults") {
		if f.Service == service {
			return f.Caught
		}
	}
	return 0
}

func (c client) workspaces() []workspace { return list[workspace](c, "/sandbox/workspaces") }
func (c client) users() []user           { return list[user](c, "/sandbox/users") }

// mail returns what clients have been sent.
func (c client) mail() []mail {
	return where(list[mail](c, "/sandbox/mail"), func(m mail) bool { return m.To != "host@sandbox.example" })
}
