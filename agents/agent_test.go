package agents_test

import (
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/message"
)

func TestWorkBeyondTheCeilingIsDeclined(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("5s", "9s", "1s")
		r.expect("1s declined at_ceiling")
		require.Equal(r, message.Health{Executing: 2}, r.agent.Health())
		r.expect("5s completed")
		r.assign("2s") // the slot is free by the time that the report arrives
		r.expect("2s completed")
		r.expect("9s completed")
		synctest.Wait()
		require.Zero(r, r.agent.Health())
	})
}

func TestAssignmentsThatAreNotRun(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		a := assignment("0s-a")
		a.RequiredCapability = "sing"
		r.deliver(r.encode(a))
		r.expect("0s-a declined not_capable")

		a = assignment("0s-b")
		a.TargetAgent = "clerk-002"
		r.deliver(r.encode(a))
		r.expect("0s-b declined wrong_agent")

		r.deliver(bytes.Replace(r.encode(assignment("0s-c")), []byte("Sample"), []byte("Simple"), 1))
		r.expect("0s-c failed bad_checksum")

		a = assignment("0s-d")
		a.Lease.ExpiresAt = time.Now().Add(-time.Second)
		r.deliver(r.encode(a))
		r.expectSilence()
		require.Zero(r, r.agent.Health())
	})
}

func TestAnUnreadableAssignmentIsHandedBackForTheAudit(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		for _, body := range []string{"Ada Okafor", `{"task_id":"Ada Okafor"}`} {
			r.deliver([]byte(body))
			require.Equal(r, body, string(<-r.reports))
		}
		require.NotContains(r, r.log.String(), "Okafor")
		r.assign("0s")
		r.expect("0s completed")
	})
}

func TestARepeatedAssignmentRunsOnce(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("5s", "5s")
		for i := range 1000 { // however many others pass while it runs
			step := fmt.Sprint("0s-", i)
			r.assign(step)
			r.expect(step + " completed")
		}
		r.assign("5s")
		r.expect("5s completed")
		r.assign("5s")
		r.expectSilence()
	})
}

func TestAReportIsSentAgainWhileItsLeaseLasts(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.queueIsDown.Store(true)
		r.assign("0s-a")
		time.Sleep(lease / 2)
		require.Equal(r, message.Health{Reporting: 1}, r.agent.Health())
		r.queueIsDown.Store(false)
		r.expect("0s-a completed")

		r.queueIsDown.Store(true)
		r.assign("0s-b")
		time.Sleep(lease + time.Second)
		r.queueIsDown.Store(false)
		r.expectSilence()
		require.Zero(r, r.agent.Health())
	})
}
