package e2e

import (
	"encoding/json"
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
