package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadApplicationNamesItsFieldAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for name, c := range map[string]struct {
		body, field string
		status      int
	}{
		"empty":            {"", "body", 422},
		"a form":           {"company=Sample", "company", 422},
		"a list":           {"[]", "body", 422},
		"two documents":    {application(active) + application(active), "body", 422},
		"cut off":          {`{"company": {"name": "Sam`, "company.name", 422},
		"no company":       {`{"contact": {"email": "pat@sample.example"}}`, "company.name", 422},
		"no email":         {`{"company": {"name": "Sample Ltd"}}`, "contact.email", 422},
		"a user's email":   {application(active, `"users": [{"email": "a@sample.example"}, {"email": "nobody"}]`), "users[1].email", 422},
		"a wrong type":     {application(active, `"notes": 7`), "notes", 422},
		"an unknown field": {application(active, `"nots": "hello"`), "nots", 422},
		"a repeated field": {application(active, `"notes": "a"`, `"notes": "b"`), "notes", 422},
		"a NUL":            {application(active, `"notes": "a\u0000b"`), "notes", 422},
		"unknown source":   {application(active, `"source": "cold_call"`), "source", 422},
		"unknown tier":     {application(active, `"sla_tier": "gold"`), "sla_tier", 422},
		"long notes":       {application(active, `"notes": "`+strings.Repeat("n", 20_001)+`"`), "notes", 422},
		"too deep":         {application(active, `"custom": {"a": `+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)+`}`), "custom", 422},
		"too large":        {application(active, `"notes": "`+strings.Repeat("n", 256<<10)+`"`), "body", 413},
	} {
		p := s.send("POST", "/v1/onboardings", c.body, "Idempotency-Key", "one key").problem(c.status)
		assert.True(t, strings.HasPrefix(p.field(), c.field), "%s: %+v", name, p)
	}
	long := s.send("POST", "/v1/onboardings", application(active), "Idempotency-Key", strings.Repeat("k", 256))
	assert.Equal(t, "Idempotency-Key", long.problem(422).field())

	assert.Empty(t, where(list[event](s.client, "/v1/events"), func(e event) bool { return !strings.HasPrefix(e.Stream, "agent-") }))
	s.send("POST", "/v1/onboardings", application(active), "Idempotency-Key", "one key").want(202)
}

func TestBadRequestsGetProblems(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.apply(application(dissolved))
	decision := "/v1/reviews/" + s.awaitReview(id, "low_confidence").ID + "/decision"
	for _, c := range []struct {
		method, path, body, field string
		status                    int
	}{
		{"GET", "/v1/onboardings?limit=0", "", "limit", 422},
		{"GET", "/v1/onboardings?limit=1001", "", "limit", 422},
		{"GET", "/v1/audit?limit=many", "", "limit", 422},
		{"GET", "/v1/onboardings?status=done", "", "status", 422},
		{"GET", "/v1/events?after=yesterday", "", "after", 422},
		{"GET", "/v1/onboardings/nothing", "", "id", 404},
		{"GET", "/v1/onboardings/%00%ff", "", "id", 404},
		{"GET", "/v1/onboardings/nothing/events", "", "id", 404},
		{"GET", "/v1/clients/nothing", "", "id", 404},
		{"GET", "/v1/dead-letters/" + id + ".intake", "", "id", 404},
		{"GET", "/v1/reviews/" + id + ".review/draft", "", "id", 404},
		{"POST", "/v1/onboardings/nothing/cancel", "", "id", 404},
		{"POST", "/v1/onboardings/" + id + "/cancel", `{"why": "no"}`, "why", 422},
		{"POST", "/v1/reviews/" + id + ".intake/decision", `{"decision": "approve", "reason": "fine"}`, "id", 404},
		{"POST", decision, "", "decision", 422},
		{"POST", decision, `{"decision": "yes", "reason": "fine"}`, "decision", 422},
		{"POST", decision, `{"decision": "approve", "reason": "` + strings.Repeat("r", 32<<10) + `"}`, "body", 413},
		{"POST", "/v1/agents/nobody/next", "", "id", 404},
		{"GET", "/v1/nothing", "", "", 404},
		{"DELETE", "/v1/onboardings/" + id, "", "", 405},
	} {
		assert.Equal(t, c.field, s.send(c.method, c.path, c.body).problem(c.status).field(), "%s %s", c.method, c.path)
	}
	assert.Equal(t, "needs_review", s.onboarding(id).Status)
}
