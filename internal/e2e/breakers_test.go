package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c client) registryBreaker() breaker { return c.agent("verification-001").Breakers[0] }

func TestBreakerOpensAfterFiveFailuresAndShowsInTheAPI(t *testing.T) {
	t.Parallel()
	s := serve(t, quickRetries)
	assert.Equal(t, breaker{Service: "companies_house", State: "closed"}, s.registryBreaker())
	s.fault("registry", `{"status": 500}`)
	id := s.apply(application(active))

	assert.Equal(t, "breaker_open", s.awaitAudit(id, "DEFER")[0].Reason)
	assert.Equal(t, 5, s.caught("registry"))
	b, failures := s.registryBreaker(), s.events(id, "task.attempt_failed")
	require.Len(t, failures, 5)
	assert.Equal(t, "open", b.State)
	assert.WithinRange(t, b.PausedUntil.Add(-time.Minute), failures[3].Time, failures[4].Time)
}

func TestBreakerClosesAfterAProbe(t *testing.T) {
	t.Parallel()
	s := serve(t, quickRetries, set("USHER_VERIFICATION_COMPANIES_HOUSE_LIMITS_BREAKER_PAUSE=500ms"))
	s.fault("registry", `{"status": 500, "count": 5}`)
	s.awaitStatus(s.apply(application(active)), "completed")
	assert.Equal(t, "closed", s.registryBreaker().State)
}

func TestRetryAfterPausesTheCapabilityAndSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("retry_delays: []"))
	s.fault("registry", `{"status": 429, "retry_after": 1, "count": 1}`)
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")
	assert.Equal(t, []string{"rate_limited"}, each(s.audit(id, "DEFER"), reasonOf))
	assert.Empty(t, s.rungs(id))

	s.fault("registry", `{"status": 429, "retry_after": 600}`)
	deferral := s.awaitAudit(s.apply(application(active+1)), "DEFER")[0]
	b := s.registryBreaker()
	assert.Equal(t, "closed", b.State)
	assert.WithinDuration(t, deferral.Time.Add(10*time.Minute), b.PausedUntil, patience)
	next := s.awaitStep(s.apply(application(active+2)), "create_workspace", "completed").step("verify")
	assert.Equal(t, step{Name: "verify", Status: "waiting"}, next)
	assert.Equal(t, 1, s.caught("registry"))
}
