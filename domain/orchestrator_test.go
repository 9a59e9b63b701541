package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

func TestACleanClientNeedsNobody(t *testing.T) {
	givenStarted(t, application).then("request intake of intake: needs_met").
		completes("intake").then("request create_workspace of create_workspace: needs_met", "request verify of verify: needs_met").
		completes("verify").then("skip review: policy_satisfied").
		completes("create_workspace").then("request grant_access of grant_access: needs_met").
		completes("grant_access").then("request welcome of welcome: needs_met").
		completes("welcome").then("end completed")
}

func TestThePolicyOpensAReview(t *testing.T) {
	with := func(edit func(*message.Report)) message.Report {
		r := completed(1, "{}")
		edit(&r)
		return r
	}
	for reason, result := range map[string]message.Report{
		"low_confidence":     completed(0.79, "{}"),
		"sanctions_hit":      with(func(r *message.Report) { r.Flags = []string{"sanctions_hit"} }),
		"check_contradicted": with(func(r *message.Report) { r.Checks = []message.Check{{Name: "x", Outcome: message.Contradicted}} }),
	} {
		givenDone(t, "intake", "create_workspace").reports("verify", result).then("request review of a person: " + reason).is(NeedsReview)
	}
	givenDone(t, "intake").reports("verify", completed(0.8, "{}")).then("skip review: policy_satisfied")

	oneBadScore := with(func(r *message.Report) { r.Scores = map[string]float64{"business": 0.85, "identity": 1} })
	givenStarted(t, application, func(_ *Playbook, p *Policy) { p.Thresholds = map[string]float64{"business": 0.9} }).
		completes("intake").reports("verify", oneBadScore).then("request review of a person: low_confidence")
}

func TestACardNumberIsMaskedAndOpensAReview(t *testing.T) {
	s := givenStarted(t, `{"application":{"notes":"4111-1111-1111-1111"}}`).
		completes("intake", "verify").then("request review of a person: payment_data")
	assert.JSONEq(t, `{"notes":"[card ****1111]"}`, string(s.State.At("application")))
}

func inReview(t *testing.T) *story {
	return givenDone(t, "intake", "create_workspace").reports("verify", completed(0.5, "{}"))
}

func TestApprovalOpensAccess(t *testing.T) {
	inReview(t).decides("review", Approve).then("request grant_access of grant_access: needs_met").is(Running)
}

func TestRejectionRemovesTheWorkspace(t *testing.T) {
	inReview(t).decides("review", Reject).then("request create_workspace.2.undo of remove_workspace: undo").
		completes("create_workspace.2.undo").then("end rejected")
}

func TestCancellingBeforeAnyAssignmentUndoesNothing(t *testing.T) {
	givenDone(t, "intake").cancels().then("withdraw create_workspace", "withdraw verify", "end cancelled")
}

func TestUndoWaitsForTheReportOrTheLeasesEnd(t *testing.T) {
	inFlight := func() *story {
		return givenDone(t, "intake").assigns("create_workspace").cancels().then("withdraw create_workspace", "withdraw verify").is(Running)
	}
	const undo = "request create_workspace.2.undo of remove_workspace: undo"
	inFlight().completes("create_workspace").then(undo)
	inFlight().reports("create_workspace", failed).then(undo)
	inFlight().passes(59 * time.Second).then().passes(time.Second).then(undo)
}

func TestUndoWaitsOutAnAgentThatMayOnlyBePaused(t *testing.T) {
	for loss, wait := range map[Loss]time.Time{Restarted: {}, Silent: noon.Add(time.Minute), Unreachable: noon.Add(time.Minute)} {
		s := givenDone(t, "intake").assigns("create_workspace").command("create_workspace", ExpireLease{Loss: loss, At: noon}).
			completes("create_workspace").cancels()
		assert.Equal(t, wait, s.task("create_workspace.2.undo").Wait.Until)
	}
}

func TestUndoRunsInReverseOrder(t *testing.T) {
	givenDone(t, "intake", "create_workspace", "verify", "grant_access").
		cancels().then("withdraw welcome", "request grant_access.2.undo of revoke_access: undo").
		completes("grant_access.2.undo").then("request create_workspace.2.undo of remove_workspace: undo").
		completes("create_workspace.2.undo").then("end cancelled")
}

func TestAFailedUndoReachesAPerson(t *testing.T) {
	inReview(t).decides("review", Reject).
		deadLetters("create_workspace.2.undo").then("request create_workspace.3.escalation of a person: undo_failed").is(NeedsReview).
		decides("create_workspace.3.escalation", TryAgain).then("request create_workspace.4.undo of remove_workspace: retry_by_person").
		deadLetters("create_workspace.4.undo").
		decides("create_workspace.5.escalation", Complete).then("end rejected")
}

func TestCancellingTwiceChangesNothingAndTheEndIsFinal(t *testing.T) {
	cancel := func(s *story) outcome {
		events, err := s.Workflow.Cancel(CancelWorkflow{By: "manager", At: noon})
		return outcome{t, events, err}
	}
	cancel(givenDone(t).cancels()).then()
	cancel(givenDone(t, "intake", "verify", "create_workspace", "grant_access", "welcome")).thenRefused("ended")
	cancel(inReview(t).decides("review", Reject)).thenRefused("ended")
}

func TestAManualStepCountsOnlyOnceAPersonAttestsIt(t *testing.T) {
	manual := message.Report{Outcome: message.Manual, Manual: &message.Instruction{Text: "Make it."}}
	manual.State = []byte(`{"provisioning":{"workspace":{"by_hand":true}}}`)
	s := givenDone(t, "intake", "verify").reports("create_workspace", manual).then().is(NeedsReview)
	assert.Equal(t, "Make it.", s.Instructions("w.create_workspace"))
	assert.Nil(t, s.State.At("provisioning"))

	s.decides("create_workspace", Complete).then("request grant_access of grant_access: needs_met")
	assert.Equal(t, "true", string(s.State.At("provisioning.workspace.by_hand")))
	assert.Equal(t, `"manager"`, string(s.State.At("decisions.create_workspace.by")))
}

func TestASnapshotHoldsOnlyWhatTheStepMayReadAndNeverChanges(t *testing.T) {
	s := givenDone(t).reports("intake", completed(1, `{"intake":{"company":{"name":"S"},"notes":"private"}}`))
	assert.Equal(t, `{"intake":{"company":{"name":"S"}}}`, string(s.Snapshot("w.create_workspace")))
	before := s.Snapshot("w.verify")
	s.reports("create_workspace", completed(1, `{"provisioning":{"workspace":{}}}`)).reports("verify", failed)
	assert.Equal(t, before, s.Snapshot("w.verify"))
}

func TestTheLadderRechecksThenSplitsThenAsksAPerson(t *testing.T) {
	givenDone(t, "intake", "verify", "create_workspace").
		deadLetters("grant_access").then("request grant_access.2.recheck of recheck: first_stage_failure").
		completes("grant_access.2.recheck").then("request grant_access.3 of grant_access: input_sound").
		deadLetters("grant_access.3").
		then("request grant_access.4.accounts of grant_access: replan_split", "request grant_access.4.workspace of grant_access: replan_split").
		deadLetters("grant_access.4.accounts").then().
		completes("grant_access.4.workspace").then("request grant_access.5.escalation of a person: stage_failures").
		decides("grant_access.5.escalation", TryAgain).then("request grant_access.6 of grant_access: retry_by_person").
		deadLetters("grant_access.6").then("request grant_access.7.recheck of recheck: first_stage_failure")
}

func TestUnsoundInputGoesToAPerson(t *testing.T) {
	givenDone(t, "intake").deadLetters("create_workspace").
		reports("create_workspace.2.recheck", completed(0, "{}")).then("request create_workspace.3.escalation of a person: stage_failures, unsound_input")
}

func TestAnOutageNeverApproves(t *testing.T) {
	fallenBack := func() *story {
		return givenDone(t, "intake").deadLetters("verify").completes("verify.2.recheck").
			deadLetters("verify.3").then("request verify.4 of verify_offline: replan_fallback")
	}
	fallenBack().reports("verify.4", completed(0.3, "{}")).then("request review of a person: low_confidence")
	fallenBack().deadLetters("verify.4").decides("verify.5.escalation", Complete).then("request review of a person: completed_by_hand")
}

func TestADeadLetterIsOpenUntilALaterTaskSupersedesIt(t *testing.T) {
	s := givenDone(t, "intake").deadLetters("verify")
	assert.False(t, s.Superseded("w.verify"))
	assert.True(t, s.completes("verify.2.recheck").Superseded("w.verify"))
}

func TestAWorryingResultAfterTheReviewGetsAReviewOfItsOwn(t *testing.T) {
	givenDone(t, "intake", "verify", "create_workspace").
		reports("grant_access", completed(0.5, "{}")).then("request grant_access.2 of a person: low_confidence").
		decides("grant_access.2", Approve).then("request welcome of welcome: needs_met")
}

func TestAConditionIsEvaluatedOnce(t *testing.T) {
	finance := func(country string) func(*Playbook, *Policy) {
		return func(p *Playbook, _ *Policy) {
			when := &Condition{Path: "application.company.country", Equals: &country}
			p.Steps = append(p.Steps, Step{Name: "finance", Needs: []string{"review"}, When: when, Approval: Always})
		}
	}
	givenStarted(t, application, finance("US")).completes("intake", "verify").then("skip review: policy_satisfied", "skip finance: condition_false")
	givenStarted(t, application, finance("gb")).completes("intake", "verify").then("skip review: policy_satisfied", "request finance of a person: approval_required")
}
