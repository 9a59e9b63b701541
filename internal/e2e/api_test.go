package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIdempotencyKeyGivesOneOnboarding(t *testing.T) {
	t.Parallel()
	s := serve(t)
	replies := make([]reply, 20)
	var racing sync.WaitGroup
	for i := range replies {
		racing.Go(func() {
			var err error
			replies[i], err = s.try("POST", "/v1/onboardings", application(active), "Idempotency-Key", "deal-1")
			assert.NoError(t, err)
		})
	}
	racing.Wait()
	id := replies[0].accepted()
	for _, r := range replies {
		assert.Equal(t, id, r.accepted())
		assert.Equal(t, "/v1/onboardings/"+id, r.header.Get("Location"))
	}

	s.crash()
	respaced := strings.ReplaceAll(application(active), ": ", " :\r\n")
	assert.Equal(t, id, s.send("POST", "/v1/onboardings", respaced, "Idempotency-Key", "deal-1").accepted())
	other := s.send("POST", "/v1/onboardings", application(active+1), "Idempotency-Key", "deal-1").problem(422)
	assert.Equal(t, "Idempotency-Key", other.field())
	s.awaitAll([]string{id, s.send("POST", "/v1/onboardings", application(active+1), "Idempotency-Key", "deal-2").accepted()})
	assert.Len(t, list[json.RawMessage](s.client, "/v1/clients"), 2)
}

type openAPI struct {
	OpenAPI string
	Paths   map[string]map[string]struct {
		RequestBody json.RawMessage
		Responses   map[string]json.RawMessage
	}
	Components struct{ Schemas map[string]json.RawMessage }
}

// routes returns the documented routes under /v1, each as a method and a path.
func (c client) routes() (routes [][2]string) {
	for path, operations := range get[openAPI](c, "/openapi.json").Paths {
		for method := range operations {
			if strings.HasPrefix(path, "/v1/") && !strings.HasPrefix(path, "/v1/hooks/") { // a webhook has a secret of its own
				routes = append(routes, [2]string{strings.ToUpper(method), strings.ReplaceAll(path, "{id}", "some-id")})
			}
		}
	}
	require.NotEmpty(c.t, routes)
	return routes
}

func TestOpenAPIDescribesTheRoutes(t *testing.T) {
	t.Parallel()
	s := serve(t)
	text := s.as("").send("GET", "/openapi.json", "").want(200).body
	doc := parse[openAPI](t, text)
	assert.Regexp(t, `^3\.1\.`, doc.OpenAPI)
	for _, path := range []string{"/v1/onboardings", "/v1/onboardings/{id}", "/v1/onboardings/{id}/events", "/v1/reviews", "/v1/clients/{id}", "/v1/agents", "/v1/audit", "/v1/events"} {
		assert.Contains(t, doc.Paths[path]["get"].Responses, "200", path)
	}
	for path, status := range map[string]string{"/v1/onboardings": "202", "/v1/onboardings/{id}/cancel": "202", "/v1/reviews/{id}/decision": "200"} {
		assert.Contains(t, doc.Paths[path]["post"].Responses, status, path)
		assert.NotEmpty(t, doc.Paths[path]["post"].RequestBody, path)
	}
	references := regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllStringSubmatch(text, -1)
	require.NotEmpty(t, references)
	for _, reference := range references {
		assert.NotNil(t, doc.Components.Schemas[reference[1]], reference[1])
	}
	assert.Contains(t, string(doc.Paths["/v1/onboardings"]["post"].Responses["default"]), "schemas/Problem")
	assert.NotContains(t, string(doc.Paths["/v1/agents/{id}/next"]["post"].Responses["200"]), "base64")
	assert.NotContains(t, string(doc.Components.Schemas["Onboarding"]), `"additionalProperties":false`)
}

func TestOnlyHealthAndOpenAPINeedNoToken(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for _, path := range []string{"/health", "/ready", "/openapi.json"} {
		s.as("").send("GET", path, "").want(200)
	}
	for _, route := range append(s.routes(), [2]string{"GET", "/sandbox/mail"}, [2]string{"PUT", "/sandbox/faults/smtp"}) {
		for _, token := range []string{"", "wrong", adminToken + "x"} {
			r := s.as(token).send(route[0], route[1], application(active), "Accept", "text/event-stream")
			r.problem(401)
			assert.Equal(t, "Bearer", r.header.Get("WWW-Authenticate"))
		}
	}
	assert.Empty(t, list[onboarding](s.client, "/v1/onboardings"))
}

func TestTokensAreMadeKeptAndRevoked(t *testing.T) {
	t.Parallel()
	s := serve(t, set("USHER_ADMIN_TOKEN="))
	s.send("GET", "/v1/onboardings", "").problem(401)
	made, err := os.ReadFile(s.process.logged(`is in (.+)\n`))
	require.NoError(t, err)
	admin := strings.TrimSpace(string(made))
	assert.NotContains(t, s.process.stderr.String(), admin)
	s.crash()
	s.as(admin).send("GET", "/v1/onboardings", "").want(200)

	manager := s.as(s.newToken("manager", "--role", "admin"))
	manager.send("GET", "/v1/onboardings", "").want(200)
	listed := s.mustRun("token", "list")
	assert.Contains(t, listed, "manager")
	assert.NotContains(t, listed, manager.token)
	s.mustRun("token", "revoke", "manager")
	manager.send("GET", "/v1/onboardings", "").problem(401)
}

// lists are those that views hold.
var lists = []string{
	"/v1/onboardings?", "/v1/onboardings?status=needs_review&", "/v1/reviews?", "/v1/clients?", "/v1/agents?", "/v1/audit?", "/v1/dead-letters?",
}

// populated returns a server at rest, with onboardings that have completed, wait for review, were cancelled or have failed.
func populated(t *testing.T) (s *server, ids []string) {
	s = serve(t, policy("retry_delays: []"))
	for i := range 3 {
		ids = append(ids, s.apply(application(active+i)))
		s.awaitStatus(ids[i], "completed")
	}
	for i := range 3 {
		id := s.apply(application(dissolved + i))
		s.awaitReview(id, "low_confidence")
		s.awaitStep(id, "create_workspace", "completed")
		ids = append(ids, id)
	}
	s.send("POST", "/v1/onboardings/"+ids[3]+"/cancel", "").want(202)
	s.awaitStatus(ids[3], "cancelled")
	s.fault("smtp", `{"status": 451}`)
	ids = append(ids, s.apply(application(active+3)))
	s.awaitReview(ids[6], "stage_failures")
	await(t, "the views to catch up", func() bool { return len(list[review](s.client, "/v1/reviews")) == 3 })
	return s, ids
}

func TestListsPageWithoutGapOrRepeat(t *testing.T) {
	t.Parallel()
	s, ids := populated(t)
	for _, path := range append(lists, "/v1/events?", "/v1/onboardings/"+ids[0]+"/events?", "/v1/audit?onboarding="+ids[0]+"&") {
		first := get[page[json.RawMessage]](s.client, path+"limit=2")
		assert.Len(t, first.Items, 2, path)
		assert.NotEmpty(t, first.Next, path)
		whole := get[page[json.RawMessage]](s.client, path+"limit=1000")
		assert.Empty(t, whole.Next, path)
		assert.Equal(t, whole.Items, list[json.RawMessage](s.client, path+"limit=2"), path)
	}
	idOf := func(o onboarding) string { return o.ID }
	assert.Equal(t, ids, each(list[onboarding](s.client, "/v1/onboardings"), idOf))
	assert.Equal(t, ids[:3], each(list[onboarding](s.client, "/v1/onboardings?status=completed"), idOf))
	assert.Empty(t, get[page[onboarding]](s.client, "/v1/onboardings?status=completed&limit=3").Next, "a full last page has no next")
	assert.JSONEq(t, `{"items": [], "next": ""}`, s.send("GET", "/v1/onboardings?status=rejected", "").want(200).body)
}

// follow opens the feed as server-sent events, and returns a function that reads the next.
func (c client) follow(lastEventID string) func() event {
	c.t.Helper()
	res, err := c.request("GET", "/v1/events", "", "Accept", "text/event-stream", "Last-Event-ID", lastEventID)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = res.Body.Close() })
	require.Equal(c.t, "text/event-stream", res.Header.Get("Content-Type"))
	lines := bufio.NewScanner(res.Body)
	return func() event {
		for id := ""; ; {
			require.True(c.t, lines.Scan(), "the stream ended: %v", lines.Err())
			switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
			case "id":
				id = value
			case "data":
				e := parse[event](c.t, value)
				require.Equal(c.t, e.Position, id)
				return e
			}
		}
	}
}

func TestEventStreamResumesFromLastEventID(t *testing.T) {
	t.Parallel()
	s := serve(t)
	var heard []event
	hearUntil := func(next func() event, kind string) {
		for heard = append(heard, next()); heard[len(heard)-1].Type != kind; {
			heard = append(heard, next())
		}
	}
	next := s.follow("")
	s.apply(application(active))
	hearUntil(next, "task.completed")
	s.crash()
	hearUntil(s.follow(heard[len(heard)-1].Position), "workflow.ended")

	assert.Equal(t, list[event](s.client, "/v1/events?limit=7")[:len(heard)], heard)
	s.send("GET", "/v1/events", "", "Accept", "text/event-stream", "Last-Event-ID", "yesterday").problem(422)
}
