package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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

const card = "4111111111111111"

func TestCardNumberInAnyFieldIsMaskedAndOpensAReview(t *testing.T) {
	t.Parallel()
	s := serve(t)
	// A number in a field's place is a slot, which one application in turn fills with the card.
	const form = `{
		"company": {"name": "Sample 90000001 Ltd<0>", "country": "GB<1>", "region": "<2>", "registration_number": "90000001<3>",
			"vat_number": "<4>", "lei": "<5>", "website": "<6>", "address": "<7>"},
		"contact": {"name": "<8>", "email": "pat<9>@sample.example", "phone": "<10>", "time_zone": "<11>"},
		"owners": [{"name": "Pat<12>", "birth_date": "<13>"}],
		"users": [{"name": "<14>", "email": "sam<15>@sample.example", "role": "<16>"}],
		"notes": "<17>", "custom": {"key<18>": ["<19>"]}}`
	var bodies []string
	for slot := range strings.Count(form, "<") {
		typed := ", " + card
		if strings.Contains(form, fmt.Sprintf("<%d>@", slot)) {
			typed = card
		}
		body := strings.Replace(form, fmt.Sprintf("<%d>", slot), typed, 1)
		for other := range strings.Count(form, "<") {
			body = strings.Replace(body, fmt.Sprintf("<%d>", other), "", 1)
		}
		bodies = append(bodies, body)
	}
	bodies = append(bodies, application(active, `"custom": {"number": `+card+`}`), application(active, `"notes": "4111 1111 1111 1111"`))

	var shown []string
	ids := each(bodies, s.apply)
	for _, id := range ids {
		s.awaitReview(id, "payment_data")
		assert.Contains(t, string(s.onboarding(id).State), "[card ****1111]")
	}
	last := ids[len(ids)-1]
	s.send("POST", "/v1/reviews/"+last+".review/decision", `{"decision": "request_info", "reason": "`+card+`", "question": "Is `+card+` yours?"}`).want(200)
	s.awaitStep(last, "request_info", "completed")
	s.send("POST", "/v1/onboardings/"+last+"/cancel", `{"reason": "`+card+`"}`).want(202)
	for _, id := range ids {
		shown = append(shown, s.send("GET", "/v1/onboardings/"+id+"/events", "").want(200).body)
	}
	for _, path := range []string{"/v1/onboardings", "/v1/reviews", "/v1/clients", "/v1/audit", "/sandbox/mail", "/sandbox/workspaces"} {
		shown = append(shown, s.send("GET", path+"?limit=1000", "").want(200).body)
	}
	for _, refused := range []string{`"source": "` + card + `"`, `"sla_tier": "` + card + `"`, `"` + card + `": 1`} {
		shown = append(shown, s.send("POST", "/v1/onboardings", application(active, refused)).want(422).body)
	}
	shown = append(shown, s.send("GET", "/v1/onboardings?status="+card, "").want(422).body)
	s.process.kill()
	for _, text := range append(shown, s.process.stderr.String(), s.stored("*")) {
		assert.False(t, strings.Contains(strings.ReplaceAll(text, " ", ""), card), "the number shows in %.300q", text)
	}
}

// stored joins the bytes of the data folder's files whose names match.
func (s *server) stored(pattern string) string {
	s.t.Helper()
	var all strings.Builder
	require.NoError(s.t, filepath.WalkDir(s.file(""), func(path string, entry fs.DirEntry, err error) error {
		if match, _ := filepath.Match(pattern, filepath.Base(path)); err != nil || entry.IsDir() || !match {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	}))
	return all.String()
}

func TestNoContactIsReadableInTheLog(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("retry_delays: [10ms]"))
	s.fault("smtp", `{"status": 451, "count": 1}`) // an error's text can quote the address
	id := s.send("POST", "/v1/onboardings", `{"company": {"name": "Sample Quillon Ltd"},
		"contact": {"name": "Zenobia Sampleworth", "email": "zenobia@quillon.example"}}`, "Idempotency-Key", "zenobia@quillon.example").accepted()
	s.send("POST", "/v1/reviews/"+s.awaitReview(id, "low_confidence").ID+"/decision", `{"decision": "approve", "reason": "I rang Zenobia"}`).want(200)
	require.Contains(t, string(s.awaitStatus(id, "completed").State), "Zenobia Sampleworth")
	feed := s.send("GET", "/v1/events?limit=1000", "").want(200).body
	s.process.kill()

	log := s.stored("log.db*")
	require.True(t, strings.Contains(log, "workflow.ended"), "what is clear can be found")
	for name, text := range map[string]string{"log": log, "keys": s.stored("keys.db*"), "feed": feed, "server's output": s.process.stderr.String()} {
		for _, word := range []string{"zenobia", "sampleworth", "quillon"} {
			assert.False(t, strings.Contains(strings.ToLower(text), word), "the %s shows %s", name, word)
		}
	}
}
