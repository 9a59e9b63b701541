package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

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

func TestAReferralCarriesTheUrgencyOfItsMoment(t *testing.T) {
	s := givenDone(t, "intake").passes(3*time.Hour).command("verify", TakeOverTask{At: noon.Add(3 * time.Hour)})
	assert.Equal(t, Urgency{Priority: PriorityAtRisk, DueAt: noon.Add(4 * time.Hour)}, s.task("verify").Referral.Urgency)
}
