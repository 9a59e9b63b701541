package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/usher-onboarding/usher/domain"
)

const day = 24 * time.Hour

func TestAnOnboardingAtRiskMovesUpUntilItsStageEnds(t *testing.T) {
	s := givenDone(t, "intake", "verify", "create_workspace")
	assert.Equal(t, noon.Add(3*time.Hour), s.Due(noon))
	assert.Equal(t, PriorityEnquiry, s.passes(3*time.Hour-time.Second).Workflow.Priority())
	assert.Equal(t, PriorityAtRisk, s.passes(time.Second).Workflow.Priority())
	assert.Equal(t, PriorityEnquiry, s.completes("grant_access").Workflow.Priority())
}

func TestABreachIsQueuedWhileWorkGoesOn(t *testing.T) {
	givenDone(t, "intake", "verify", "create_workspace").
		passes(4*time.Hour).then("request grant_access.1.overdue of a person: sla_breached").is(NeedsReview).
		completes("grant_access").then("withdraw grant_access.1.overdue", "request welcome of welcome: needs_met").is(Running).
		passes(20*time.Hour).then("request end.1.overdue of a person: sla_breached").
		completes("welcome").then("withdraw end.1.overdue", "end completed")
}

func TestMoreTimeIsBoundedToo(t *testing.T) {
	givenDone(t).passes(4*time.Hour).decides("grant_access.1.overdue", TryAgain).is(Running).
		passes(4*time.Hour - time.Second).then().
		passes(time.Second).then("request grant_access.2.overdue of a person: sla_breached")
}

func TestAStalledUndoReachesAPerson(t *testing.T) {
	inReview(t).decides("review", Reject).passes(day).then("request end.1.overdue of a person: sla_breached")
}

func TestWaitingForTheClientPausesTheClockAndExpires(t *testing.T) {
	givenStarted(t, application, func(_ *Playbook, p *Policy) { p.RemindClientAfter = nil }).
		completes("intake", "create_workspace").reports("verify", completed(0.5, "{}")).passes(time.Hour).
		decides("review", RequestInfo).then("request review.2 of a person: low_confidence", "request request_info of request_info: info_requested").
		completes("request_info").is(WaitingForClient).
		passes(14*day-time.Second).then().
		passes(time.Second).then("withdraw review.2", "request review.3 of a person: client_silent, low_confidence").is(NeedsReview).
		passes(3*time.Hour - time.Second).then().
		passes(time.Second).then("request grant_access.1.overdue of a person: sla_breached")
}

func TestAQuestionThatIsNoLongerNeededIsNotSent(t *testing.T) {
	s := inReview(t).decides("review", RequestInfo)
	assert.Equal(t, `""`, string(s.Snapshot("w.request_info").At("question")), "the reason is not for the client")
	s.decides("review.2", Approve).then("request grant_access of grant_access: needs_met", "withdraw request_info")
}

func TestAnUnknownTierIsRefused(t *testing.T) {
	events, err := NewCase("w", builtIn(t)).Workflow.Begin(StartWorkflow{Tier: "gold", State: []byte(application), At: noon})
	outcome{t, events, err}.thenRefused("unknown_tier")
}
