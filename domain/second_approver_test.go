package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func twoApprovers(_ *Playbook, p *Policy) {
	p.SecondApprover = []string{onboarding.ReasonSanctionsHit, ReasonPaymentData}
}

func TestAGuardedReasonTakesTwoPeople(t *testing.T) {
	s := withHit(t, twoApprovers).command("review", ClaimTask{By: "ada"}).command("review", says("ada", Approve)).then().is(NeedsReview).
		refuses("review", says("Ada", Approve), "second_approver", "ada").
		refuses("review", HandOverTask{To: "ada", By: "bo"}, "second_approver", "ada").
		refuses("review", says("bo", Complete), "wrong_decision", "").
		command("review", says("bo", Approve)).then(grants)
	request, _ := s.Task("w.review")
	assert.Equal(t, Facts{Confidence: 1, Decision: Approve, By: "bo", FirstBy: "ada"}, request.Facts)

	withHit(t, twoApprovers).command("review", says("ada", Approve)).command("review", says("ada", Reject)).completes("create_workspace.2.undo").is(Rejected)
	givenStarted(t, application, twoApprovers).completes("intake", "create_workspace").reports("verify", completed(0.5, "{}")).
		command("review", says("ada", Approve)).then(grants)
}

func TestBothApproveTheSameThing(t *testing.T) {
	approves := func(person string, link ClientID, corrections string) DecideTask {
		c := says(person, Approve)
		c.LinkTo, c.Corrections = link, State(corrections)
		return c
	}
	s := withHit(t, twoApprovers).command("review", approves("ada", "", "")).
		refuses("review", approves("bo", "twin", ""), "approvals_differ", "no link").
		command("review", approves("ada", "twin", `{"total":1}`)).is(NeedsReview).
		refuses("review", approves("bo", "", ""), "approvals_differ", "twin").
		refuses("review", approves("bo", "twin", `{"total":2}`), "approvals_differ", "other values")
	assert.Nil(t, s.State.At("total"))
	s.command("review", approves("bo", "twin", "")).then(grants)
	assert.Equal(t, "1", string(s.State.At("total")))
}

func TestOnePersonCannotMakeAHitGoAway(t *testing.T) {
	corrects := func(s *story) *story {
		return s.amends(Amendment{By: "ada", Reason: "correction", Delta: []byte(`{"application":{"company":{"name":"Other Ltd"}}}`), Voids: true}).
			completes("intake.2", "create_workspace.2", "verify.2")
	}
	corrects(withHit(t)).then("skip review: policy_satisfied", grants)
	for name, detour := range map[string]func(*story) *story{
		"a correction": corrects,
		"a retry":      func(s *story) *story { return s.decides("review", TryAgain).completes("verify.2") },
		"a question":   func(s *story) *story { return s.decides("review", RequestInfo).completes("request_info") },
		"completing by hand": func(s *story) *story {
			s.decides("review", TryAgain).passes(4*time.Hour).command("verify.2", TakeOverTask{At: s.now}).decides("grant_access.1.overdue", TakeOver)
			return s.decides("verify.2", Complete)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := detour(withHit(t, twoApprovers).command("review", says("bo", Approve)))
			assert.Contains(t, s.task("review.2").Referral.Reasons, onboarding.ReasonSanctionsHit)
			if name != "a question" {
				assert.Contains(t, s.Instructions("w.review.2"), "An earlier run raised sanctions_hit")
			}
			s.command("review.2", says("ada", Approve)).then().command("review.2", says("bo", Approve)).then(grants)
		})
	}
}

func TestWhatTwoHaveAcceptedIsNotAskedAgain(t *testing.T) {
	s := withHit(t, twoApprovers).command("review", says("ada", Approve)).command("review", says("bo", Approve)).completes("grant_access")
	s.amends(Amendment{By: "ada", Reason: "late_document", Rerun: onboarding.CanVerify, Voids: true}).
		completes("verify.2").then("skip review: policy_satisfied", "request grant_access.2 of grant_access: needs_met")
}

func TestAnUnsetSecondApproverIsNotInThePolicysHash(t *testing.T) {
	assert.NotContains(t, string(builtIn(t).Definitions[1].Body), "second_approver")
	assert.NotEqual(t, builtIn(t).Hashes(), builtIn(t, twoApprovers).Hashes())
}
