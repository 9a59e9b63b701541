package domain_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const fullApplication = `{"application":{"company":{"name":"Sample Ltd","country":"US"},"contact":{"email":"typo@sample.example"}}}`

const (
	newEmail   = `{"contact":{"email":"right@sample.example"}}`
	newCompany = `{"company":{"name":"Other Sample Ltd"}}`
)

func (s *story) correction(patch string) Amendment {
	a, err := onboarding.Correct(s.State, []byte(patch), "manager", "a typo", s.now)
	require.NoError(s.t, err)
	return a
}

func (s *story) amends(a Amendment) *story {
	s.t.Helper()
	a.At = s.now
	events, err := s.Workflow.Amend(a)
	return s.act("", events, err)
}

func (s *story) corrects(patch string) *story {
	s.t.Helper()
	return s.amends(s.correction(patch))
}

// followsUp returns the story of the follow-up that carries an amendment.
func (s *story) followsUp(a Amendment) *story {
	s.t.Helper()
	a.At = s.now
	start, err := s.FollowUp(s.Workflow.Rules, a)
	require.NoError(s.t, err)
	next := &story{t: s.t, Case: NewCase("w", s.Workflow.Rules), now: s.now}
	events, err := next.Workflow.Begin(start)
	return next.act("", events, err)
}

var doubtful = completed(0.5, "{}")

// givenApproved returns an onboarding that a person has approved in spite of low confidence.
func givenApproved(t *testing.T) *story {
	return givenStarted(t, fullApplication).completes("intake", "create_workspace").reports("verify", doubtful).decides("review", Approve)
}

func TestACorrectionRunsAgainWhatReadIt(t *testing.T) {
	s := givenStarted(t, fullApplication).reports("intake", completed(1, `{"intake":{"problems":[1],"notes":"a"}}`)).assigns("verify").
		corrects(newEmail).then("withdraw create_workspace", "withdraw verify", "request intake.2 of intake: needs_met").
		reports("intake.2", completed(1, `{"intake":{"notes":"b"}}`)).then("request create_workspace.2 of create_workspace: needs_met")
	require.JSONEq(t, `{"notes":"b"}`, string(s.State.At("intake")), "nothing is left of the first record")
	require.Contains(t, string(s.State.At("corrections.1.former_emails")), "typo@")
	// The verification under way is waited for, and its verdict on the old application counts for nothing.
	s.completes("verify").then("request verify.2 of verify: needs_met").
		reports("verify.2", doubtful).then("request review of a person: low_confidence")
}

func TestAnApprovalStandsUnlessTheCompanyChangesOrThereIsANewReason(t *testing.T) {
	again := func(patch string) *story { return givenApproved(t).corrects(patch).completes("intake.2") }
	again(newEmail).reports("verify.2", doubtful).then("skip review: approval_stands")
	again(newCompany).reports("verify.2", doubtful).then("request review.2 of a person: low_confidence")
	again(`{"owners":[{"name":"Sample Owner"}]}`).reports("verify.2", doubtful).then("request review.2 of a person: low_confidence")
	again(`{"notes":"4111 1111 1111 1111"}`).reports("verify.2", doubtful).then("request review.2 of a person: low_confidence, payment_data")
}

func TestACorrectionThatMendsTheDoubtEndsItsReview(t *testing.T) {
	givenStarted(t, fullApplication).completes("intake", "create_workspace").reports("verify", doubtful).
		corrects(newCompany).is(Running).completes("intake.2", "verify.2").then("skip review: policy_satisfied")
}

func TestTheClientsAnswerGoesBackToWhoeverAsked(t *testing.T) {
	s := givenStarted(t, fullApplication).completes("intake", "create_workspace").reports("verify", doubtful).
		decides("review", RequestInfo).completes("request_info").is(WaitingForClient).
		amends(Amendment{Reason: "late_document", Delta: []byte(`{"attachments":{"w--d1":{}}}`)}).
		completes("verify.2").then("request review.3 of a person: client_answered")
	require.Zero(t, s.Workflow.PausedAt)
	require.Equal(t, 1, s.task("create_workspace").Attempt, "the workspace did not read the files")
}

func TestAReviewerCanHaveADoubtfulStepRunAgain(t *testing.T) {
	givenDone(t, "intake", "create_workspace").reports("verify", doubtful).
		decides("review", TryAgain).then("request verify.2 of verify: needs_met").
		completes("verify.2").then("skip review: policy_satisfied", "request grant_access of grant_access: needs_met")
	givenStarted(t, `{"application":{"notes":"4111 1111 1111 1111"}}`).completes("intake", "verify").
		decides("review", TryAgain).then("request review.2 of a person: payment_data")
}

func TestRejectionAfterACorrectionUndoesTheEarlierAccess(t *testing.T) {
	givenApproved(t).completes("grant_access").corrects(newCompany).completes("intake.2", "create_workspace.2").reports("verify.2", doubtful).
		decides("review.2", Reject).completes("grant_access.2.undo", "create_workspace.3.undo").then("end rejected")
}

func TestAFollowUpDoesOnlyWhatChangedAndUndoesNothing(t *testing.T) {
	done := givenApproved(t).completes("grant_access", "welcome").is(Completed)
	done.followsUp(Amendment{Reason: "kickoff_request", Delta: []byte(`{"kickoff_request":{"number":1}}`)}).then(
		"skip intake: unchanged", "skip documents: unchanged", "skip verify: unchanged", "skip create_workspace: unchanged",
		"skip review: unchanged", "skip grant_access: unchanged", "request welcome of welcome: needs_met")
	done.followsUp(done.correction(newEmail)).completes("intake").reports("verify", doubtful).then("skip review: approval_stands")
	done.followsUp(done.correction(newCompany)).completes("intake", "create_workspace").reports("verify", doubtful).
		decides("review", Reject).then("end rejected")

	bounced := done.followsUp(Amendment{Reason: "mail", Flags: []string{onboarding.ReasonMailBounced}}).is(NeedsReview)
	bounced.corrects(newEmail).completes("intake").reports("verify", doubtful).then("skip review: approval_stands")
}

func TestWhatWasStoppedCannotBeAmended(t *testing.T) {
	s := givenStarted(t, fullApplication).cancels()
	_, err := s.Workflow.Amend(s.correction(newEmail))
	require.EqualError(t, err, "it has been cancelled, and can no longer be changed")
	_, err = s.FollowUp(s.Workflow.Rules, s.correction(newEmail))
	require.Error(t, err)
}

func TestThePolicyCanRequireAPersonOrDocuments(t *testing.T) {
	givenStarted(t, application, func(_ *Playbook, p *Policy) { p.Verification = "manual" }).
		completes("intake", "verify").then("request review of a person: manual_verification")
	inCountry := func(country string) *story {
		return givenStarted(t, application, func(_ *Playbook, p *Policy) {
			p.RequiredDocuments = []DocumentRule{{Countries: []string{"US"}, Types: []string{"identity_document"}}}
		}).reports("intake", completed(1, `{"intake":{"company":{"country":"`+country+`"}}}`)).completes("verify")
	}
	inCountry("US").then("request review of a person: document_missing")
	inCountry("GB").then("skip review: policy_satisfied")
}
