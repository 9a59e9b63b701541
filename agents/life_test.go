package agents_test

import (
	"context"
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
