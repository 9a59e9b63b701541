package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// life returns the stages that the audit log holds for an agent.
func (c client) life(id string) (stages []string) {
	for _, e := range list[entry](c, "/v1/audit") {
		if stage, ok := strings.CutPrefix(e.Decision, "AGENT_"); ok && e.Agent == id {
			stages = append(stages, stage)
		}
	}
	return stages
}

func TestEveryRoleRunsAsItsOwnProcess(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("[]"))
	id := s.apply(application(active))
	for _, role := range onboardingRoles {
		p := spawn(t, t.TempDir(), []string{"USHER_TOKEN=" + s.agentToken(role), "USHER_SERVER=" + s.url}, program, "agent", "--role", role)
		health := client{t: t, url: p.logged(`health_url=(\S+)/health`)}
		assert.Contains(t, health.send("GET", "/health", "").want(200).body, `"executing"`)
	}
	s.awaitStatus(id, "completed")
	s.provisionedOnce(1)
	assert.Len(t, list[agent](s.client, "/v1/agents"), 4)
	s.mustRun("replay", id)
}

func TestKilledAgentFailsThreeChecksAndItsTaskCostsNoAttempt(t *testing.T) {
	t.Parallel()
	hook := newOutlet(t)
	// With no retries, one attempt spent would be a dead letter.
	s := serve(t, hook.getsAlerts, noProvisioning, policy("retry_delays: []"), set("USHER_AGENTS_HEALTH_INTERVAL=500ms"))
	first := s.startAgent(s.url, "provisioning", "first")
	s.fault("workspace", `{"delay_ms": 600000, "count": 1}`)
	id := s.apply(application(active))
	s.awaitAgent("first", "EXECUTING")
	await(t, "the call to be under way", func() bool { return s.caught("workspace") == 1 })

	first.health.cut()
	first.kill()
	s.startAgent(s.url, "provisioning", "second")
	s.awaitStatus(id, "completed")

	assert.Equal(t, 3, first.health.missesBefore(s.audit("", "AGENT_FAILED")[0].Time))
	assert.Equal(t, []string{"PROVISIONING", "REGISTERING", "IDLE", "FAILED", "DRAINING", "TERMINATED"}, s.life("first"))
	assert.Equal(t, []string{"agent_lost"}, each(s.audit(id, "EXPIRE"), reasonOf))
	assert.Equal(t, []string{"first", "second"}, each(s.dispatches(id, "create_workspace"), func(e entry) string { return e.Agent }))
	assert.Empty(t, s.rungs(id))
	assert.Contains(t, hook.await("agent_failed", 1)[0].Text, "first")
	s.provisionedOnce(1)
}

func TestAgentFinishesItsTaskOnSIGTERM(t *testing.T) {
	t.Parallel()
	s := serve(t, noProvisioning)
	a := s.startAgent(s.url, "provisioning", "leaver")
	s.fault("workspace", `{"method": "POST", "delay_ms": 2000}`)
	id := s.apply(application(dissolved))
	await(t, "the creation to be under way", func() bool { return s.caught("workspace") == 1 })
	a.stop()

	assert.NotRegexp(t, "level=(WARN|ERROR)", a.stderr.String())
	assert.Equal(t, []string{"PROVISIONING", "REGISTERING", "IDLE", "DRAINING", "TERMINATED"}, s.life("leaver"))
	created := s.onboarding(id).step("create_workspace")
	assert.Equal(t, "completed", created.Status)
	assert.Equal(t, 1, created.Attempts)
}

func TestAgentOutlastsTheServerAndStopsWithItsToken(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("verification,provisioning,communications"))
	front := newRelay(t)
	front.point(s.url)
	a := s.startAgent(front.url, "intake", "stayer")
	s.awaitStatus(s.apply(application(active)), "completed")

	front.cut()
	s.crash()
	a.logged("the server cannot be reached")
	id := s.apply(application(active + 1))
	front.point(s.url)
	s.awaitStatus(id, "completed")
	assert.Equal(t, []string{"PROVISIONING", "REGISTERING", "IDLE"}, s.life("stayer"))

	s.mustRun("token", "revoke", "stayer")
	assert.Equal(t, 1, a.wait())
	assert.Contains(t, a.stderr.String(), "token")
}

func TestAgentThatWasGivenUpRegistersAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("verification,provisioning,communications"), set("USHER_AGENTS_HEALTH_INTERVAL=300ms"))
	a := s.startAgent(s.url, "intake", "unreachable")
	s.awaitAgent("unreachable", "IDLE")
	address := a.health.target.Swap(nil)
	s.awaitAudit("", "AGENT_FAILED")
	a.health.target.Store(address)

	id := s.apply(application(active))
	s.awaitStatus(id, "completed")
	require.Greater(t, len(s.life("unreachable")), 6)
}
