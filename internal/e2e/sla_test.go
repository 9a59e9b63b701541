package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStandardTierAllowsFourHoursAndADay(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.apply(application(active))
	began := s.events(id, "workflow.started")[0].Time
	assert.ElementsMatch(t, []stage{{Stage: "grant_access", DueAt: began.Add(4 * time.Hour)}, {Stage: "end", DueAt: began.Add(24 * time.Hour)}},
		s.awaitStatus(id, "completed").SLA.Stages)
}

func TestOnboardingAtRiskMovesAheadOfAContract(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("verification"), policy(`{sla_at_risk: 0.0001, sla_tiers: {standard: {end: 1000d}, rush: {end: 1h}}}`))
	calm := s.apply(application(active, `"source": "inbound_enquiry"`))
	contract := s.apply(application(active+1, `"source": "contract_signed"`))
	rush := s.apply(application(active+2, `"source": "inbound_enquiry"`, `"sla_tier": "rush"`))
	s.until(rush, "the risk", func(o onboarding) bool { return o.SLA.Stages[0].AtRisk })

	a := s.enlist("intake-by-hand", "intake", "intake", adminToken)
	a.next()
	assert.Equal(t, []string{rush + ".intake", contract + ".intake", calm + ".intake"}, each(s.audit("", "DISPATCH"), func(e entry) string { return e.Task }))
	assert.Empty(t, s.audit("", "SLA_BREACH"))
}

func TestBreachAlertsAndLetsTheManagerTakeOver(t *testing.T) {
	t.Parallel()
	hook := newOutlet(t)
	s := serve(t, hook.getsAlerts, noProvisioning, policy("sla_tiers: {rush: {grant_access: 500ms, end: 1h}}"))
	id := s.apply(application(active, `"sla_tier": "rush"`))
	assert.Equal(t, id, hook.await("sla_breached", 1)[0].OnboardingID)
	assert.Len(t, s.events(id, "workflow.sla_breached"), 1)
	s.awaitStep(id, "review", "skipped")

	for _, name := range []string{"create_workspace", "grant_access"} {
		s.awaitStep(id, name, "waiting")
		notice := s.awaitReview(id, "sla_breached")
		assert.Equal(t, []string{"retry", "take_over", "reject"}, notice.Decisions)
		s.decide(notice, "take_over").want(200)
		manual := s.awaitReview(id, "manual_step")
		require.Equal(t, name, manual.Step)
		s.decide(manual, "complete").want(200)
	}
	s.awaitStatus(id, "completed")
	assert.Empty(t, list[review](s.client, "/v1/reviews"))
	s.mustRun("replay", id)
}

func TestDeadlineOutlivesARestartAndItsNoticeClearsItself(t *testing.T) {
	t.Parallel()
	s := serve(t, noProvisioning, policy("sla_tiers: {standard: {end: 2s}}"))
	id := s.apply(application(active))
	due := s.onboarding(id).SLA.Stages[0].DueAt
	s.process.kill()
	time.Sleep(time.Until(due))

	s.start(policy("sla_tiers: {standard: {end: 1h}}"))
	s.awaitReview(id, "sla_breached")
	assert.Equal(t, []stage{{"end", due, true, true}}, s.onboarding(id).SLA.Stages)
	s.crash(roles(""))
	s.awaitStatus(id, "completed")
	assert.Len(t, s.events(id, "workflow.sla_breached"), 1)
	s.mustRun("replay", id)
}

func TestWaitForTheClientMovesDeadlinesAndExpires(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("wait_for_client: 1s"))
	id := s.apply(application(dissolved))
	r := s.awaitReview(id, "low_confidence")
	before := s.onboarding(id).SLA
	s.decide(r, "request_info").want(200)

	r = s.awaitReview(id, "client_silent")
	o := s.onboarding(id)
	assert.Equal(t, "needs_review", o.Status)
	assert.False(t, o.SLA.Paused)
	require.Len(t, o.SLA.Stages, 2)
	for i, after := range o.SLA.Stages {
		assert.GreaterOrEqual(t, after.DueAt.Sub(before.Stages[i].DueAt), time.Second)
	}
	s.decide(r, "reject").want(200)
	s.awaitStatus(id, "rejected")
	s.mustRun("replay", id)
}
