package commands

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/transport"
	"github.com/usher-onboarding/usher/projections"
)

func TestAResultItsAcceptanceAndTheNextAssignmentsShareACommit(t *testing.T) {
	s := fairWeather(t)
	s.client().apply()
	s.runUntil("task.completed")
	assert.Equal(t, []string{
		"task.completed", "workflow.step_accepted", "workflow.step_requested", "workflow.step_requested",
		"task.completed", "workflow.step_accepted", "workflow.step_requested", // no documents to wait for
		"task.assigned", "task.assigned",
	}, s.commits[len(s.commits)-1])
}

func TestAStartAndItsFirstAssignmentShareACommit(t *testing.T) {
	s := fairWeather(t)
	s.client().apply()
	assert.Equal(t, []string{"key.claimed", "client.workflow_linked", "workflow.started", "workflow.step_requested", "task.assigned"}, s.commits[len(s.commits)-1])
}

func TestAStartWithNoKeyIsStoredOnceWhereverItsTurnFails(t *testing.T) {
	// The turn has three appends: the client's link, the start and the assignment.
	for survivors := range 4 {
		s := fairWeather(t)
		s.client().apply() // which stores the rules
		s.run()
		writes := 0
		s.server.store.fault = func(writing bool) error {
			if writing {
				if writes++; writes == survivors+1 {
					return errIO
				}
			}
			return nil
		}
		c := s.client()
		c.id = must(s.server.StartOnboarding(background, StartOnboarding{Application: c.application}))
		s.run()
		assert.Equal(t, 1, must(s.truth.Case(background, c.id)).Tasks[0].Attempt, "after %d appends", survivors)
		assert.Empty(t, s.server.loop.unheard)
		s.checkEnd()
	}
}

func TestAWorkflowThatEndsBeforeItsStartIsHeardStaysEnded(t *testing.T) {
	s := fairWeather(t)
	s.deaf = true
	c, from := s.client(), len(s.records)
	c.apply()
	s.run()
	require.Equal(t, domain.Completed, s.status(c))
	for i := from; i < len(s.records); i++ {
		s.server.loop.hear(background, s.records[i:i+1])
		require.Empty(t, s.server.memory.cases, s.records[i].Type)
	}
	assert.Empty(t, s.server.loop.unheard)
}

// A conflict cuts a turn's list short, and all that the loop has decided stands behind the starts.
func TestCallersWhoSendEverythingTwiceDoNotStarveTheLoop(t *testing.T) {
	s := fairWeather(t)
	// Each start is overtaken by its twin, as on another replica, after it has found its key free.
	var twin func()
	s.server.handOver = func(_ context.Context, o *offer) bool {
		if overtake := twin; overtake != nil {
			twin = nil
			overtake()
			s.turn(o)
		}
		return o.taken
	}
	for range 10 {
		c := s.client()
		twin = c.apply
		c.apply()
	}
	assert.NotNil(t, must(s.truth.Case(background, s.clients[0].id)).Tasks[0].Lease, "no turn has come as far as an assignment")
	s.run()
	s.checkEnd()

	s.now = s.now.Add(contestPause)
	twin = func() {}
	s.client().apply()
	assert.Subset(t, s.commits[len(s.commits)-1], []string{"workflow.started", "task.assigned"}, "starts ride the turns again")
}

// The simulation stands in for handOver, so this runs the real one, with the loop on a goroutine of its own.
func TestRacingStartsGetOneIDWhateverBecomesOfTheLoop(t *testing.T) {
	const keys, copies = 8, 4
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		log, queues := must(sqlite.OpenLog(t.Context(), filepath.Join(dir, "log.db"))), transport.NewLocal()
		defer log.Close()
		defer queues.Close()
		journal := must(eventstore.NewJournal(t.Context(), log, derivedKeys{}, nil))
		views := must(projections.OpenSQLite(t.Context(), filepath.Join(dir, "views.db"), journal))
		defer views.Close()
		service := New(Config{Journal: journal, Subscriber: queues, Receivers: 1, OpenWork: views, Rules: builtInRules(), Log: quiet})
		running, stop := context.WithCancel(t.Context())
		leading, resign := context.WithCancel(t.Context())
		leadingAgain, resignAgain := context.WithCancel(t.Context())
		var all sync.WaitGroup
		defer func() { stop(); resign(); resignAgain(); all.Wait() }()

		var started []domain.WorkflowID
		for round, meanwhile := range []func(){
			func() { all.Go(func() { assert.NoError(t, service.Run(running)) }) },
			func() { all.Go(func() { service.Lead(leading, func() bool { return true }) }) },
			func() {},
			resign,
			func() { all.Go(func() { service.Lead(leadingAgain, func() bool { return true }) }) },
			stop,
			func() {}, // the lease outlasts the loop
		} {
			var (
				ids     [keys][copies]domain.WorkflowID
				callers sync.WaitGroup
			)
			for n := range keys * copies {
				callers.Go(func() {
					var err error
					ids[n/copies][n%copies], err = service.StartWorkflow(t.Context(), StartWorkflow{
						Rules: builtInRules().Onboarding, State: []byte("{}"), Tier: "standard", NewClient: true, IdempotencyKey: fmt.Sprint(round, "-", n/copies),
					})
					assert.NoError(t, err)
				})
			}
			meanwhile()
			callers.Wait()
			for _, given := range ids {
				require.Equal(t, [copies]domain.WorkflowID{given[0], given[0], given[0], given[0]}, given)
				started = append(started, given[0])
			}
			time.Sleep(contestPause)
			synctest.Wait()
			if running.Err() == nil {
				require.Len(t, service.memory.all(), len(started))
				require.Empty(t, service.loop.unheard)
				require.Empty(t, service.loop.parked)
			}
		}
		var stored []domain.WorkflowID
		for _, r := range must(log.ReadAll(t.Context(), "", 10_000)) {
			if r.Type == (domain.WorkflowStarted{}).EventType() {
				stored = append(stored, r.Workflow)
			}
		}
		assert.ElementsMatch(t, started, stored)
	})
}
