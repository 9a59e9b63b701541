package agents_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

func TestRegistration(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		require.Equal(r, message.Profile{ID: agentID, Role: "clerk", Capabilities: []string{"file"}, MaxLoad: 2, HealthURL: healthURL}, r.profile)
	})
}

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

func TestADrainFinishesWhatIsHeldAndTakesNoMore(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("5s")
		r.stop()
		synctest.Wait()
		r.assign("1s")
		r.expect("1s declined draining")
		r.expect("5s completed")
		require.Empty(r, r.ended, "an assignment may be on its way until the registry says otherwise")
		r.drained <- nil
		require.NoError(r, <-r.ended)
	})
}

func TestADrainThatTakesTooLongGivesTheTaskBack(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("80s")
		start := time.Now()
		r.stop()
		r.expect("80s declined shutdown")
		require.ErrorIs(r, <-r.ended, context.DeadlineExceeded)
		require.Equal(r, 25*time.Second, time.Since(start))
	})
}

func TestTasksFinishEvenIfTheRegistryIsAway(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("5s")
		start := time.Now()
		r.drained <- assert.AnError
		r.stop()
		r.expect("5s completed")
		require.ErrorIs(r, <-r.ended, assert.AnError)
		require.Less(r, time.Since(start), 6*time.Second)
	})
}

func TestAnAgentThatWasGivenUpDropsItsTasksAndRegistersAgain(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("80s")
		r.refusal.Store(new(error(&domain.Refusal{Code: message.OutOfService})))
		r.expect("80s declined shutdown")
		synctest.Wait()
		require.EqualValues(r, 2, r.life.Load())
		r.assign("1s")
		r.expect("1s completed")
	})
}

func TestALostQueueStartsANewLife(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("5s")
		require.NoError(r, r.CloseQueue(r.Context(), r.queue()))
		r.expect("5s declined shutdown")
		time.Sleep(time.Minute)
		r.assign("1s")
		r.expect("1s completed")
	})
}

func TestAControlPlaneThatIsAwayEndsNoLife(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("80s")
		r.refusal.Store(new(assert.AnError))
		r.expect("80s completed")
		require.EqualValues(r, 1, r.life.Load())
	})
}

func TestAReplacedAgentEnds(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("80s")
		r.refusal.Store(new(error(&domain.Refusal{Code: message.Replaced, Message: "another process"})))
		require.ErrorContains(r, <-r.ended, "another process")
		r.expect("80s declined shutdown")
	})
}

func TestAnAbandonedAgentDoesNotDrain(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("5s")
		r.cancel(agents.ErrAbandon)
		r.expect("5s declined shutdown")
		require.NoError(r, <-r.ended)
	})
}

func TestWhatWasSpentIsReportedHoweverTheAttemptEnds(t *testing.T) {
	spender := func(_ context.Context, task agents.Task) (agents.Result, error) {
		settle, ok := task.Budget.Reserve(30_000)
		_, twice := task.Budget.Reserve(30_000)
		if !ok || twice || task.Step == "panic" {
			panic("in mid-call")
		}
		settle(1250)
		return agents.Result{}, nil
	}
	withAgent(t, spender, func(r *rig) {
		for want, cost := range map[string]float64{"fine completed": 0.00125, "panic failed panic": 0.03} {
			a := assignment(strings.Fields(want)[0])
			a.BudgetUSD = 0.05
			r.deliver(r.encode(a))
			require.InDelta(r, cost, r.expect(want).CostUSD, 1e-9)
		}
	})
}
