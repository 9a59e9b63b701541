package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type bulkResult struct {
	ID, Outcome string
	Problem     problem
}

func (c client) reviewers() []string {
	type reviewer struct{ Name string }
	return each(list[reviewer](c, "/v1/reviewers"), func(r reviewer) string { return r.Name })
}

func (c client) deskQueue(query string) []string {
	return each(list[review](c, "/v1/desk?limit=2&"+query), func(r review) string { return r.ID })
}

func (c client) inBulk(path, members string, ids ...string) []bulkResult {
	c.t.Helper()
	body := fmt.Sprintf(`{"ids": ["%s"], "reason": "checked together"%s}`, strings.Join(ids, `", "`), members)
	return parse[page[bulkResult]](c.t, c.send("POST", "/v1/desk/"+path, body).want(200).body).Items
}

func TestPeopleShareTheDesk(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		s := serve(t, deskTiers)
		shareTheDesk(t, s, s)
	})
	t.Run("replicas", func(t *testing.T) {
		t.Parallel()
		_, database := onPostgres(t)
		one, other := replicas(t, database, deskTiers)
		shareTheDesk(t, one, other)
	})
}

var deskTiers = policy("sla_at_risk: 0.001\nsla_tiers: {standard: {end: 2400h}, fast: {end: 1200h}, urgent: {end: 30m}}")

func shareTheDesk(t *testing.T, s, other *server) {
	ada, bo := s.as(s.newToken("Ada", "--role", "reviewer")), other.as(s.newToken("Bo", "--role", "reviewer"))
	s.newToken("Audra", "--role", "auditor")
	var ids []string
	for i, members := range []string{`"notes": ""`, `"notes": "card 4111 1111 1111 1111"`, `"sla_tier": "fast"`, `"source": "contract_signed"`, `"sla_tier": "urgent"`} {
		ids = append(ids, s.awaitReview(s.apply(application(dissolved+i, members)), "low_confidence").ID)
	}
	old, card, fast, contract, urgent := ids[0], ids[1], ids[2], ids[3], ids[4]
	onboardingOf := func(id string) string { return strings.TrimSuffix(id, ".review") }
	s.awaitAudit(onboardingOf(urgent), "SLA_AT_RISK")
	assert.Equal(t, []string{urgent, contract, fast, old, card}, bo.deskQueue(""))
	assert.Equal(t, []string{card}, bo.deskQueue("reason=payment_data"))
	assert.Empty(t, bo.deskQueue("reason=payment"))
	assert.Equal(t, "after", bo.send("GET", "/v1/desk?after=x", "").problem(422).field())

	// both sends one command as two people at once, and returns who got through.
	both := func(path, body string) string {
		var (
			replies [2]reply
			racing  sync.WaitGroup
		)
		for i, person := range []client{ada, bo} {
			racing.Go(func() { replies[i], _ = person.try("POST", path, body) })
		}
		racing.Wait()
		winner, first, second := "Ada", replies[0], replies[1]
		if first.status != 200 {
			winner, first, second = "Bo", second, first
		}
		first.want(200)
		assert.Contains(t, second.problem(409).Detail, winner)
		return winner
	}
	holder := both("/v1/reviews/"+old+"/claim", "")
	assert.Equal(t, holder, s.audit(onboardingOf(old), "CLAIM")[0].Actor)
	decider := both("/v1/reviews/"+urgent+"/decision", `{"decision": "reject", "reason": "dissolved"}`)
	assert.Equal(t, []string{decider}, each(s.audit(onboardingOf(urgent), "REJECT"), actorOf))

	assert.Equal(t, []string{"Ada", "Bo", "admin"}, ada.reviewers())
	assert.Equal(t, "to", ada.send("POST", "/v1/reviews/"+old+"/assign", `{"to": "Audra"}`).problem(422).field())
	assert.Equal(t, "Bo", parse[review](t, ada.send("POST", "/v1/reviews/"+old+"/assign", `{"to": "bo "}`).want(200).body).Assignee)
	ada.decide(review{ID: contract}, "request_info").want(200)
	s.awaitStatus(onboardingOf(contract), "waiting_for_client")
	assert.Equal(t, []string{fast, old, card, contract + ".2"}, ada.deskQueue(""))
	assert.Equal(t, []string{old}, bo.deskQueue("show=mine"))
	assert.Empty(t, ada.deskQueue("show=mine"))
	assert.Equal(t, []string{fast, card}, ada.deskQueue("show=unclaimed"))
	assert.Equal(t, []string{contract + ".2"}, ada.deskQueue("show=waiting_for_client"))
	queue := bo.send("GET", "/v1/desk", "").body
	assert.Contains(t, queue, `"counts":{"all":4,"mine":1,"unclaimed":2,"waiting_for_client":1,"at_risk":0,`)
	assert.Contains(t, queue, `"low_confidence":4,"payment_data":1`)
	s.mustRun("projections", "rebuild")
	assert.Equal(t, queue, bo.send("GET", "/v1/desk", "").body)

	results := ada.inBulk("decisions", `, "decision": "approve"`, fast, old, "no-such.review", urgent, fast)
	assert.Equal(t, []string{"done 0 ", "failed 409 claimed", "failed 404 ", "failed 409 already_decided"},
		each(results, func(r bulkResult) string { return fmt.Sprintf("%s %d %s", r.Outcome, r.Problem.Status, r.Problem.Code) }))
	ada.send("POST", "/v1/reviews/"+old+"/release", "").want(200)
	ada.decide(review{ID: old}, "approve").want(200)
	assert.Equal(t, "reason", ada.send("POST", "/v1/desk/cancellations", `{"ids": ["a"]}`).problem(422).field())
	assert.Equal(t, "ids", ada.send("POST", "/v1/desk/cancellations", `{"reason": "r", "ids": [`+strings.Repeat(`"a",`, 200)+`"a"]}`).problem(422).field())
	results = bo.inBulk("cancellations", "", onboardingOf(card), onboardingOf(urgent), onboardingOf(contract))
	assert.Equal(t, []string{"done", "failed", "done"}, each(results, func(r bulkResult) string { return r.Outcome }))
	for id, status := range map[string]string{fast: "completed", old: "completed", card: "cancelled", contract: "cancelled", urgent: "rejected"} {
		s.awaitStatus(onboardingOf(id), status)
	}
	assert.Empty(t, ada.deskQueue(""))
	s.mustRun("replay", "--all")
}

func TestSanctionsAndPaymentCasesTakeTwoApprovers(t *testing.T) {
	t.Parallel()
	assert.Contains(t, usher(t, t.TempDir(), nil, "check", "--policy", write(t, t.TempDir(), "p.yaml", "second_approver: [sanction_hit]")).stdout, "sanctions_hit")
	s := serve(t, policy("second_approver: [sanctions_hit, payment_data]"))
	ada, bo := s.as(s.newToken("Ada", "--role", "reviewer")), s.as(s.newToken("Bo", "--role", "reviewer"))
	twin := s.awaitStatus(s.apply(application(active)), "completed")
	id := s.apply(application(active, `"owners": [{"name": "Listed Exampleperson"}]`))
	r := s.awaitReview(id, "sanctions_hit")
	approval := `{"decision": "approve", "reason": "another person of that name", "link_to": "` + twin.ClientID + `"}`

	assert.Equal(t, "needs_review", parse[onboarding](t, ada.send("POST", "/v1/reviews/"+r.ID+"/decision", approval).want(200).body).Status)
	s.crash()
	ada.url, bo.url = s.url, s.url
	open := list[review](bo, "/v1/desk")[0]
	require.True(t, open.NeedsTwo)
	assert.Equal(t, &struct{ By, Reason string }{"Ada", "another person of that name"}, open.FirstApproval)
	assert.Equal(t, "second_approver", ada.send("POST", "/v1/reviews/"+r.ID+"/decision", approval).problem(409).Code)
	assert.Equal(t, "link_to", bo.decide(r, "approve").problem(422).field())
	assert.Empty(t, append(s.audit("", "CLEAR_HITS"), s.audit("", "LINK")...))
	bo.send("POST", "/v1/reviews/"+r.ID+"/decision", approval).want(200)
	s.awaitStatus(id, "completed")
	for decision, person := range map[string]string{"FIRST_APPROVAL": "Ada", "APPROVE": "Bo", "CLEAR_HITS": "Bo", "LINK": "Bo"} {
		assert.Equal(t, []string{person}, each(s.audit(id, decision), actorOf), decision)
	}
	assert.Contains(t, s.send("GET", "/v1/events?limit=1000", "").body, `"by":"Bo","first_by":"Ada"`)

	held := s.postMail(rawMail("someone@gmail.com", "", "Charge 4111 1111 1111 1111"), "held").Item
	await(t, "Bo to claim it", func() bool { return bo.send("POST", "/v1/reviews/"+held+".place/claim", "").status == 200 })
	place := `{"reason": "a new client", "application": ` + application(active+1) + `}`
	assert.Equal(t, "claimed", ada.send("POST", "/v1/inbox/"+held+"/place", place).problem(409).Code)
	r = s.awaitReview(parse[receipt](t, bo.send("POST", "/v1/inbox/"+held+"/place", place).want(202).body).Onboarding, "payment_data")
	assert.Equal(t, "needs_second_approver", bo.inBulk("decisions", `, "decision": "approve"`, r.ID, r.ID)[0].Outcome)
	assert.Equal(t, "second_approver", bo.inBulk("decisions", `, "decision": "approve"`, r.ID)[0].Problem.Code)
	assert.Equal(t, "done", ada.inBulk("decisions", `, "decision": "approve"`, r.ID)[0].Outcome)
	s.awaitStatus(r.OnboardingID, "completed")
	s.mustRun("replay", "--all")
}
