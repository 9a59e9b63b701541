package commands

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

// fairWeather returns a world with one agent of each role, in which nothing goes wrong.
func fairWeather(t *testing.T) *sim {
	s := newSim(newBench(t), 1)
	s.boot()
	for _, role := range []string{onboarding.RoleIntake, onboarding.RoleVerification, onboarding.RoleProvisioning, onboarding.RoleCommunications} {
		s.hire(role, 0, 1)
	}
	s.run()
	return s
}

func (s *sim) runUntil(eventType string) {
	s.wake(0)
	for from := len(s.records); len(s.agenda) > 0; s.step() {
		for ; from < len(s.records); from++ {
			if s.records[from].Type == eventType {
				return
			}
		}
	}
	panic(violation("no " + eventType + " came"))
}

// startElsewhere has starts appended by their callers, for the loop to hear of.
func (s *sim) startElsewhere() {
	s.server.cfg.SerialAppends = true
}

func (s *sim) status(c *simClient) domain.Status {
	return must(s.truth.Case(background, c.id)).Status()
}

func TestMemoryHoldsOpenWorkOnly(t *testing.T) {
	s := fairWeather(t)
	c := s.client()
	c.apply()
	s.runUntil("task.completed")
	assert.Len(t, s.server.memory.cases, 1)
	s.run()
	assert.Equal(t, domain.Completed, s.status(c))
	assert.Empty(t, s.server.memory.cases)
}

func TestARestartReadsTheOpenWorkAndNotTheHistory(t *testing.T) {
	readsAfter := func(finished int) int {
		s := fairWeather(t)
		s.startElsewhere()
		for range finished {
			s.client().apply()
		}
		s.run()
		require.NoError(t, s.views.CatchUp(background, nil))
		s.client().apply()
		s.boot()
		assert.Len(t, s.server.memory.cases, 1)
		return s.server.store.recordsRead
	}
	assert.Equal(t, readsAfter(1), readsAfter(20))
}

func TestAnAssignmentLostInACrashIsSentAgainAtNoCost(t *testing.T) {
	s := fairWeather(t)
	c := s.client()
	s.startElsewhere()
	c.apply()
	s.runUntil("task.assigned")
	s.agenda, s.turnAt = nil, time.Time{}
	s.boot()
	s.run()
	assert.Equal(t, domain.Completed, s.status(c))
	assert.Equal(t, 1, must(s.truth.Case(background, c.id)).Tasks[0].Attempt)
}

func TestAFullBacklogStoresNothingButStillAnswersARepeat(t *testing.T) {
	s := newSim(newBench(t), 1)
	s.boot()
	s.server.cfg.MaxBacklog = 1
	first, second := s.client(), s.client()
	first.apply()
	s.step()
	stored := len(s.records)
	_, err := s.server.StartOnboarding(background, StartOnboarding{Application: second.application, IdempotencyKey: second.key})
	require.ErrorIs(t, err, ErrBacklogFull)
	first.apply()
	assert.Len(t, s.records, stored)
}

func TestABadRecordParksItsWorkflowUntilItIsMended(t *testing.T) {
	s := fairWeather(t)
	s.startElsewhere()
	poisoned, healthy := s.client(), s.client()
	poisoned.apply()
	healthy.apply()
	bad := &s.records[s.streams[poisoned.id.Stream()][1]]
	sound := bad.Clear
	bad.Clear = slices.Concat(sound, []byte(" "))
	s.run()
	assert.Equal(t, domain.Completed, s.status(healthy))
	require.NoError(t, s.views.CatchUp(background, nil))
	parked := must(s.views.Parked(background, projections.Paging{})).Items
	require.Len(t, parked, 1)
	assert.Equal(t, poisoned.id, parked[0].OnboardingID)

	s.records[s.streams[poisoned.id.Stream()][1]].Clear = sound
	s.now = s.now.Add(parkedRetry)
	s.run()
	assert.Equal(t, domain.Completed, s.status(poisoned))
	require.NoError(t, s.views.CatchUp(background, nil))
	assert.Empty(t, must(s.views.Parked(background, projections.Paging{})).Items)
}

func TestStoppingDuringTheLoadIsNoError(t *testing.T) {
	s := fairWeather(t)
	stopped, stop := context.WithCancel(background)
	stop()
	require.NoError(t, New(s.server.cfg).Run(stopped))
}
