package e2e

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// routesByRoles says who may use each route. It is written out apart from the product's own table.
var routesByRoles = map[string][]string{
	"none wrong admin reviewer submitter auditor agent": {"GET /", "GET /health", "GET /ready", "GET /openapi.json", "GET /apply", "POST /apply", "GET /apply/sent", "GET /client/{link}", "POST /client/{link}"},
	// A webhook has a secret of its own, which no role's token is.
	"": {"POST /v1/hooks/{name}"},
	"admin reviewer submitter": {
		"POST /v1/onboardings", "POST /v1/onboardings/{id}/documents", "POST /v1/documents", "POST /v1/mail", "POST /v1/clients/{id}/notes",
	},
	"admin reviewer submitter auditor": {
		"GET /v1/onboardings", "GET /v1/onboardings/{id}", "GET /v1/documents", "GET /v1/documents/{id}", "GET /v1/events", "GET /v1/agents",
		"GET /v1/parked", "GET /v1/kpis", "GET /metrics", "GET /v1/audit/checkpoint", "GET /v1/audit/key",
	},
	"admin reviewer auditor": {
		"GET /v1/onboardings/{id}/events", "GET /v1/onboardings/{id}/registry-replies/{file}", "GET /v1/documents/{id}/events", "GET /v1/documents/{id}/file",
		"GET /v1/reviews", "GET /v1/desk", "GET /v1/reviewers", "GET /v1/inbox/{id}", "GET /v1/inbox/{id}/file", "GET /v1/dead-letters", "GET /v1/dead-letters/{id}",
		"GET /v1/clients", "GET /v1/clients/{id}", "GET /v1/clients/{id}/interactions", "GET /v1/clients/{id}/search",
		"GET /v1/audit", "GET /v1/audit/export", "GET /v1/onboardings/{id}/evidence",
	},
	"admin reviewer": {
		"POST /v1/reviews/{id}/decision", "POST /v1/reviews/{id}/claim", "POST /v1/reviews/{id}/assign", "POST /v1/reviews/{id}/release", "GET /v1/reviews/{id}/draft",
		"POST /v1/desk/decisions", "POST /v1/desk/cancellations", "POST /v1/inbox/{id}/place", "POST /v1/dead-letters/{id}/retry",
		"POST /v1/onboardings/{id}/cancel", "POST /v1/onboardings/{id}/corrections", "POST /v1/onboardings/{id}/kickoff", "GET /v1/onboardings/{id}/link",
	},
	"admin agent": {
		"POST /v1/agents", "POST /v1/agents/{id}/next", "POST /v1/agents/{id}/listening", "POST /v1/agents/{id}/renew", "POST /v1/agents/{id}/reports",
		"POST /v1/agents/{id}/drain", "POST /v1/agents/{id}/files", "GET /v1/agents/{id}/files/{file}", "POST /v1/agents/{id}/memory",
		"GET /v1/schemas/assignment.json", "GET /v1/schemas/report.json", "GET /sandbox/endpoints",
	},
	"admin": {
		"POST /v1/subscriptions", "GET /v1/subscriptions", "GET /v1/subscriptions/{id}", "POST /v1/subscriptions/{id}/rewind", "DELETE /v1/subscriptions/{id}",
		"GET /v1/clients/{id}/erasure", "GET /v1/documents/{id}/erasure", "GET /v1/inbox/{id}/erasure",
		"POST /v1/clients/{id}/erase", "POST /v1/clients/{id}/hold", "POST /v1/clients/{id}/release",
		"POST /v1/documents/{id}/erase", "POST /v1/documents/{id}/hold", "POST /v1/documents/{id}/release",
		"POST /v1/inbox/{id}/erase", "POST /v1/inbox/{id}/hold", "POST /v1/inbox/{id}/release",
		"GET /sandbox/mail", "GET /sandbox/users", "GET /sandbox/workspaces", "GET /sandbox/faults", "PUT /sandbox/faults/{service}", "DELETE /sandbox/faults/{service}",
	},
}

func TestEveryRouteWithEveryRoleAndWithNone(t *testing.T) {
	t.Parallel()
	s := serve(t, set("USHER_PORTAL_FORM=true"), func(s *server) {
		set("USHER_CONFIG=" + write(t, s.dir, "usher.yaml", `intake: {webhooks: {some-id: {secret: a-secret-of-the-webhook, fields: {company.name: "{a}", contact.email: "{b}"}}}}`))(s)
	})
	tokens := map[string]string{"none": "", "wrong": "usher_WRONG", "agent": s.agentToken("billing")}
	for _, role := range []string{"admin", "reviewer", "submitter", "auditor"} {
		tokens[role] = s.newToken("the "+role, "--role", role)
	}
	listed := slices.Concat(slices.Collect(maps.Values(routesByRoles))...)
	for path, operations := range get[openAPI](s.client, "/openapi.json").Paths {
		for method := range operations {
			assert.Contains(t, listed, strings.ToUpper(method)+" "+path, "say who may use this route")
		}
	}
	parameter := regexp.MustCompile(`\{\w+\}`)
	for roles, routes := range routesByRoles {
		for _, route := range routes {
			method, path, _ := strings.Cut(parameter.ReplaceAllString(route, "some-id"), " ")
			for role, token := range tokens {
				r := s.as(token).send(method, path, "{}")
				assert.NotContains(t, r.body, "there is no such route", route)
				switch {
				case slices.Contains(strings.Fields(roles), role):
					assert.False(t, r.status == 401 || r.status == 405 || r.status == 403 && r.problem(403).field() == "Authorization", "%s as %s: %s", route, role, r.body)
				case role == "none" || role == "wrong" || roles == "":
					assert.Equal(t, 401, r.status, "%s as %s", route, role)
				default:
					assert.True(t, r.status == 403 && r.problem(403).field() == "Authorization", "%s as %s: %d", route, role, r.status)
				}
			}
		}
	}
	for _, respelt := range []string{"/v1/%65vents", "/v1//events", "/console/../v1/events", "/console%2F../v1/events"} {
		r := s.as(tokens["agent"]).send("GET", respelt, "", "Accept", "text/event-stream")
		assert.NotEqual(t, "text/event-stream", r.header.Get("Content-Type"), respelt)
	}
}

func TestASubmitterFollowsStatusesAndReadsNothingPersonal(t *testing.T) {
	t.Parallel()
	const personal = "Quillfeather"
	s := serve(t)
	crm := s.as(s.newToken("crm", "--role", "submitter"))
	s.fault("workspace", `{"status": 500}`)
	id := crm.sendForm("/v1/onboardings", "application", strings.ReplaceAll(application(dissolved), "Sample ", personal+" "),
		personal+".html", invoicePage("120.00", personal)).accepted()
	s.awaitReview(id, "low_confidence")
	s.until(id, "an error", func(o onboarding) bool { return o.step("create_workspace").Error != "" })
	o := crm.onboarding(id)
	assert.Equal(t, "needs_review", o.Status)
	assert.Equal(t, "completed", o.step("verify").Status)
	assert.Empty(t, o.step("create_workspace").Error, "another system's words may quote the client")
	assert.JSONEq(t, "{}", string(o.State))

	documents := list[onboarding](crm, "/v1/documents")
	require.Len(t, documents, 1)
	for _, path := range []string{"/v1/onboardings", "/v1/onboardings/" + id, "/v1/documents", "/v1/documents/" + documents[0].ID} {
		assert.Contains(t, s.send("GET", path, "").body, personal, path)
		assert.NotContains(t, crm.send("GET", path, "").want(200).body, personal, path)
	}
	for _, route := range routesByRoles["admin reviewer submitter auditor"] {
		assert.NotContains(t, crm.send("GET", strings.NewReplacer("GET ", "", "{id}", id).Replace(route)+"?limit=1000", "").body, personal, route)
	}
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
