package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCleanApplicationCompletesWithNoReview(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.apply(application(active))
	o := s.awaitStatus(id, "completed")

	assert.Equal(t, "skipped", o.step("review").Status)
	assert.Equal(t, []workspace{{"Sample 90000001 Ltd", "active"}}, s.workspaces())
	assert.Equal(t, []user{{"contact@sample-90000001.example", true}}, s.users())
	assert.Equal(t, []string{"contact@sample-90000001.example"}, each(s.mail(), func(m mail) string { return m.To }))
	assert.Contains(t, s.send("GET", "/v1/clients/"+o.ClientID, "").want(200).body, id)
	assert.Equal(t, slices.Repeat([]string{"least_loaded_capable_agent"}, 5), each(s.audit(id, "DISPATCH"), reasonOf))
	assert.NotContains(t, each(list[entry](s.client, "/v1/audit"), reasonOf), "", "every decision has a reason")
	assert.Equal(t, "ended", s.send("POST", "/v1/onboardings/"+id+"/cancel", "").problem(409).Code)
}

func TestPersonOnboardsUSCompanyWithNoConnectors(t *testing.T) {
	t.Parallel()
	s := serve(t, live)
	s.send("GET", "/sandbox/mail", "").problem(404)
	id := s.apply(`{"company": {"name": "Sample Widgets Inc", "country": "US", "region": "DE"}, "contact": {"email": "pat@widgets.example"}}`)

	doubt := s.awaitReview(id, "low_confidence")
	checks := s.onboarding(id).step("verify").Result.Checks
	require.NotEmpty(t, checks)
	for _, c := range checks {
		if strings.HasPrefix(c.Name, "company_") {
			assert.Equal(t, "not_covered", c.Outcome, c.Name)
		} else {
			assert.Equal(t, "not_run", c.Outcome, c.Name)
		}
	}
	s.decide(doubt, "approve").want(200)

	for _, manual := range []struct{ step, names string }{
		{"create_workspace", "Sample Widgets Inc"}, {"grant_access", "pat@widgets.example"}, {"welcome", "pat@widgets.example"},
	} {
		r := s.awaitReview(id, "manual_step")
		require.Equal(t, manual.step, r.Step)
		assert.Contains(t, r.Instructions, manual.names)
		if r.Step == "welcome" {
			draft := s.send("GET", r.Draft, "").want(200)
			assert.Contains(t, draft.header.Get("Content-Disposition"), "welcome.eml")
			assert.Regexp(t, `To: .*pat@widgets.example`, draft.body)
			assert.Equal(t, []string{"draft_downloaded"}, each(s.audit(id, "READ_FILE"), reasonOf))
			assert.NotContains(t, string(s.onboarding(id).State), "message_id", "nothing is sent until a person says so")
		}
		s.decide(r, "complete").want(200)
	}
	assert.Equal(t, 3, strings.Count(string(s.awaitStatus(id, "completed").State), `"by_hand":true`))
	s.mustRun("replay", id)
}

func TestCheckWithNoRegistryIsShownAsNotRun(t *testing.T) {
	t.Parallel()
	s := serve(t, live)
	id := s.apply(application(active))
	s.awaitReview(id, "low_confidence")
	assert.Contains(t, s.onboarding(id).step("verify").Result.Checks, check{"company_exists", "not_run"})
}

func TestCancellingWhileTheWorkspaceIsCreatedLeavesNone(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.fault("workspace", `{"method": "POST", "delay_ms": 4000}`)
	id := s.apply(application(active))
	await(t, "the creation to be under way", func() bool { return s.caught("workspace") == 1 })

	o := parse[onboarding](t, s.send("POST", "/v1/onboardings/"+id+"/cancel", `{"reason": "the deal fell through"}`).want(202).body)
	require.Equal(t, "running", o.step("create_workspace").Status)
	assert.Equal(t, "cancelled", o.EndingAs)

	assert.Equal(t, "undone", s.awaitStatus(id, "cancelled").step("create_workspace").Status)
	assert.True(t, slices.ContainsFunc(s.audit(id, "ACCEPT"), func(e entry) bool { return e.Task == id+".create_workspace" }), "it had been created")
	assert.Empty(t, s.workspaces())
	assert.Empty(t, s.users())
	assert.Empty(t, s.mail())
	s.mustRun("replay", id)
}

func TestReviewHoldsAccessBackAndIsDecidedOnce(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.apply(application(dissolved))
	r := s.awaitReview(id, "low_confidence")
	assert.Equal(t, "needs_review", s.awaitStep(id, "create_workspace", "completed").Status)
	assert.Equal(t, []workspace{{"Sample 99000001 Ltd", "suspended"}}, s.workspaces())
	assert.Empty(t, s.users())

	assert.Equal(t, "decision", s.decide(r, "complete").problem(422).field())
	assert.Equal(t, "reason", s.send("POST", "/v1/reviews/"+r.ID+"/decision", `{"decision": "reject"}`).problem(422).field())
	lead := s.as(s.newToken("compliance-lead", "--role", "admin"))
	lead.decide(r, "reject").want(200)
	late := s.decide(r, "approve").problem(409)
	assert.Equal(t, "already_decided", late.Code)
	assert.Contains(t, late.Detail, "compliance-lead")

	s.awaitStatus(id, "rejected")
	assert.Equal(t, "compliance-lead", s.audit(id, "REJECT")[0].Actor)
	assert.Empty(t, s.workspaces())
	assert.Empty(t, s.mail())
}

func TestRequestForInformationMailsTheQuestionAndWaits(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.apply(application(dissolved))
	s.send("POST", "/v1/reviews/"+s.awaitReview(id, "low_confidence").ID+"/decision",
		`{"decision": "request_info", "reason": "looks like a shell", "question": "Has the company been restored?"}`).want(200)

	o := s.awaitStep(id, "request_info", "completed")
	assert.Equal(t, "waiting_for_client", o.Status)
	assert.True(t, o.SLA.Paused)
	sent := s.mail()
	require.Len(t, sent, 1)
	assert.Contains(t, sent[0].Text, "Has the company been restored?")
	assert.NotContains(t, sent[0].Text, "shell")

	s.decide(s.awaitReview(id, "low_confidence"), "approve").want(200)
	assert.False(t, s.awaitStatus(id, "completed").SLA.Paused)
	assert.Len(t, s.mail(), 2)
	s.mustRun("replay", id)
}

func TestACorrectionMendsAnOnboardingInReview(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.apply(application(dissolved))
	s.awaitStatus(id, "needs_review")
	correct := func(body string) reply { return s.send("POST", "/v1/onboardings/"+id+"/corrections", body) }
	assert.Equal(t, "reason", correct(`{"notes": "x"}`).problem(422).field())
	assert.Equal(t, "contact.email", correct(`{"reason": "r", "patch": {"contact": {"email": null}}}`).problem(422).field())
	assert.Equal(t, id, correct(`{"reason": "the wrong company", "company": {"name": "Sample 90000001 Ltd", "registration_number": "90000001"}}`).accepted())
	s.awaitStatus(id, "completed")
	assert.Equal(t, []string{"the wrong company"}, each(s.audit(id, "AMEND"), reasonOf))
	s.mustRun("replay", id)
}
