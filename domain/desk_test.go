package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func twoApprovers(_ *Playbook, p *Policy) {
	p.SecondApprover = []string{onboarding.ReasonSanctionsHit, ReasonPaymentData}
}

func (s *story) findsHit(task TaskID) *story {
	s.t.Helper()
	hit := completed(1, "{}")
	hit.Flags = []string{onboarding.ReasonSanctionsHit}
	return s.reports(task, hit)
}

func withHit(t *testing.T, edits ...func(*Playbook, *Policy)) *story {
	return givenStarted(t, application, edits...).completes("intake", "create_workspace").findsHit("verify").is(NeedsReview)
}

func says(person string, d Decision) DecideTask {
	return DecideTask{Decision: d, By: person, Reason: "because"}
}

func (s *story) refuses(task TaskID, c TaskCommand, code, naming string) *story {
	s.t.Helper()
	events, err := s.Decide("w."+task, c)
	outcome{s.t, events, err}.thenRefused(code)
	require.ErrorContains(s.t, err, naming)
	return s
}

const grants = "request grant_access of grant_access: needs_met"

func TestOnlyItsHolderDecidesAClaimedReview(t *testing.T) {
	s := withHit(t).passes(time.Minute).command("review", ClaimTask{By: "ada"}).passes(time.Minute).command("review", ClaimTask{By: "ada"})
	assert.EqualValues(t, 2, s.task("review").Head.Version, "claiming again adds nothing")
	s.refuses("review", ClaimTask{By: "bo"}, "claimed", "ada").refuses("review", says("bo", Reject), "claimed", "ada").
		command("review", HandOverTask{To: "bo", By: "cy"}).refuses("review", says("ada", Approve), "claimed", "bo").
		command("review", HandOverTask{By: "ada"})
	assert.Equal(t, noon, s.task("review").OpenedAt())
	s.command("review", says("cy", Approve)).then(grants).
		refuses("review", ClaimTask{By: "bo"}, "already_decided", "cy").refuses("grant_access", ClaimTask{By: "bo"}, "not_open", "")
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
		events, err := s.Workflow.Amend(Amendment{By: "ada", Reason: "correction", Delta: []byte(`{"application":{"company":{"name":"Other Ltd"}}}`), Voids: true, At: s.now})
		return s.act("", events, err).completes("intake.2", "create_workspace.2", "verify.2")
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
	events, err := s.Workflow.Amend(Amendment{By: "ada", Reason: "late_document", Rerun: onboarding.CanVerify, Voids: true, At: s.now})
	s.act("", events, err).completes("verify.2").then("skip review: policy_satisfied", "request grant_access.2 of grant_access: needs_met")
}

func TestAnUnsetSecondApproverIsNotInThePolicysHash(t *testing.T) {
	assert.NotContains(t, string(builtIn(t).Definitions[1].Body), "second_approver")
	assert.NotEqual(t, builtIn(t).Hashes(), builtIn(t, twoApprovers).Hashes())
}

func TestAReferralCarriesTheUrgencyOfItsMoment(t *testing.T) {
	s := givenDone(t, "intake").passes(3*time.Hour).command("verify", TakeOverTask{At: noon.Add(3 * time.Hour)})
	assert.Equal(t, Urgency{Priority: PriorityAtRisk, DueAt: noon.Add(4 * time.Hour)}, s.task("verify").Referral.Urgency)
}

func TestTheClientIsRemindedWhileTheWaitLasts(t *testing.T) {
	asked := func() *story { return withHit(t).decides("review", RequestInfo).completes("request_info") }
	asked().passes(3*day - time.Second).then().
		passes(time.Second).then("request request_info.2.reminder_1 of request_info: reminder_due").
		deadLetters("request_info.2.reminder_1").then().is(WaitingForClient).
		passes(4 * day).then("request request_info.3.reminder_2 of request_info: reminder_due").completes("request_info.3.reminder_2").
		passes(6 * day).then()

	// After an outage there is one reminder, or none if the wait is over.
	asked().passes(8 * day).then("request request_info.2.reminder_1 of request_info: reminder_due")
	asked().passes(14*day).then("withdraw review.2", "request review.3 of a person: client_silent, sanctions_hit")

	s := asked().passes(3 * day)
	events, err := s.Workflow.Amend(Amendment{By: "client", Reason: onboarding.AmendedByClient, At: s.now})
	s.act("", events, err)
	assert.Contains(t, s.decisions, "withdraw request_info.2.reminder_1")
	assert.NotContains(t, s.passes(5*day).decisions, "request request_info.3.reminder_2 of request_info: reminder_due")
}
