package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

const leading = "this replica runs the control loop"

// replicas starts two servers at the same moment, each with a data folder of its own, and returns the leader first.
func replicas(t *testing.T, options ...option) (leader, standby *server) {
	t.Helper()
	pair := []*server{newServer(t), newServer(t)}
	for _, s := range pair {
		s.launch(options...)
	}
	for _, s := range pair {
		s.awaitReady()
	}
	if !pair[0].leads() {
		slices.Reverse(pair)
	}
	return pair[0], pair[1]
}

// leads reports whether the server's latest term has yet to end, as far as it has said.
func (s *server) leads() bool {
	log := s.process.stderr.String()
	return strings.LastIndex(log, leading) > strings.LastIndex(log, "no longer runs the control loop")
}

// applyAll posts sample companies at once, to the servers in turn.
func applyAll(t *testing.T, first, n int, servers ...*server) []string {
	t.Helper()
	replies := make([]reply, n)
	var posting sync.WaitGroup
	for i := range n {
		posting.Go(func() {
			replies[i], _ = servers[i%len(servers)].try("POST", "/v1/onboardings", application(active+first+i), "Idempotency-Key", strconv.Itoa(first+i))
		})
	}
	posting.Wait()
	return each(replies, reply.accepted)
}

func onPostgres(t *testing.T) (*testservice.Postgres, option) {
	t.Helper()
	postgres := testservice.StartPostgres(t)
	return postgres, set("USHER_DATABASE="+postgres.NewDatabase(t), "USHER_FILES="+t.TempDir())
}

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
	assert.Contains(t, leader.mustRun("replay", "--all"), "25 onboardings")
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
