package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStandbyTakesOverFromAKilledReplica(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	leader, standby := replicas(t, database)
	standby.fault("scim", `{"method": "POST", "delay_ms": 60000}`)
	assert.Len(t, list[fault](leader.client, "/sandbox/faults"), 1, "both replicas show the one sandbox")
	ids := applyAll(t, 0, 20, leader, standby)
	await(t, "accounts to be in the making", func() bool { return standby.caught("scim") > 0 })
	assert.Contains(t, each(list[agent](standby.client, "/v1/agents"), func(a agent) string { return a.Status }), "EXECUTING")

	leader.process.kill()
	ids = append(ids, applyAll(t, 20, 5, standby)...)
	standby.awaitAll(ids)
	standby.provisionedOnce(len(ids))
	assert.Contains(t, each(standby.audit("", "EXPIRE"), reasonOf), "agent_lost")
	assert.NotContains(t, standby.process.stderr.String(), "agent_failed", "a takeover is no alert for each agent")

	leader.start()
	assert.False(t, leader.leads(), "it comes back as the standby")
	assert.Contains(t, leader.mustRun("replay", "--all"), "Replayed 25 workflows")
}

func TestAnHTTPAgentWorksThroughEitherReplica(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	leader, standby := replicas(t, database, withCRM("10m"))
	a := standby.enlist("crm-a", "crm", "file_lead", leader.agentToken("crm"))
	id := standby.apply(application(active))
	task := a.next()

	leader.process.kill()
	await(t, "the standby to take over", standby.leads)
	assert.Equal(t, task.Lease, a.next().Lease, "the lease stands, and its assignment is sent again")
	a.post("reports", a.result(task, filed)).want(204)
	standby.awaitStatus(id, "completed")
}

func TestReplicasShareTheFirstAdminTokenAndTheirMode(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	first, second := serve(t, database, set("USHER_ADMIN_TOKEN=")), serve(t, database, set("USHER_ADMIN_TOKEN=", "USHER_FILES="))
	second.as(strings.TrimSpace(read(t, first.file("admin.token")))).send("GET", "/v1/onboardings", "").want(200)
	assert.NoFileExists(t, second.file("admin.token"))
	assert.Contains(t, second.process.stderr.String(), "give every replica the same folder or bucket")

	for _, args := range [][]string{{"serve", "--sandbox=false", "--listen", "127.0.0.1:0"}, {"bench", "--database", first.setting("USHER_DATABASE")}} {
		refused := first.run(args...)
		require.Equal(t, 1, refused.code, fmt.Sprint(args))
		assert.Contains(t, refused.stderr, "this is a sandbox database for good")
	}
}
