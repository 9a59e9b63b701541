//go:build unix

package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReplicaThatIsPausedAndResumedDoesNoHarm(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	outside, connectors := outsideWorld(t)
	leader, standby := replicas(t, database, connectors)
	outside.fault("workspace", `{"method": "POST", "delay_ms": 300}`)
	ids := applyAll(t, 0, 30, leader, standby)
	await(t, "work to be under way", func() bool { return outside.caught("workspace") > 0 })

	require.NoError(t, leader.process.cmd.Process.Signal(syscall.SIGSTOP))
	await(t, "the standby to take over", standby.leads)
	ids = append(ids, applyAll(t, 30, 10, standby)...)
	require.NoError(t, leader.process.cmd.Process.Signal(syscall.SIGCONT))
	await(t, "the resumed replica to stand down", func() bool { return !leader.leads() })
	ids = append(ids, applyAll(t, 40, 10, leader)...)

	leader.awaitAll(ids)
	outside.provisionedOnce(len(ids))
	assert.LessOrEqual(t, highestLoad(list[event](standby.client, "/v1/events")), 10)
	assert.Contains(t, leader.mustRun("replay", "--all"), "Replayed 50 workflows")
}
