package dispatch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/dispatch"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// floor is a board with the cases behind it. Each case has one task, "work".
type floor struct {
	*dispatch.Board
	t     *testing.T
	cases map[domain.WorkflowID]domain.Case
}

func agent(id domain.AgentID, maxLoad int) domain.Agent {
	return domain.Agent{ID: id, Status: domain.Idle, AgentRegistered: domain.AgentRegistered{Role: "r", Capabilities: []string{"work"}, MaxLoad: maxLoad}}
}

func newFloor(t *testing.T, agents ...domain.Agent) floor {
	f := floor{Board: dispatch.NewBoard(), t: t, cases: map[domain.WorkflowID]domain.Case{}}
	for _, a := range agents {
		f.SetAgent(a)
	}
	return f
}

func (f floor) start(id domain.WorkflowID, start domain.StartWorkflow, history ...domain.Event) {
	rules, err := domain.NewRules(
		domain.Playbook{Name: "p", Roles: map[string]domain.Role{"r": {Capabilities: []string{"work"}}}, Steps: []domain.Step{{Name: "work", Role: "r", Capability: "work"}}},
		domain.Policy{AtRisk: 1, WaitForClient: 1})
	require.NoError(f.t, err)
	f.cases[id] = domain.NewCase(id, rules)
	start.State, start.At = []byte("{}"), noon
	events, err := f.cases[id].Workflow.Begin(start)
	require.NoError(f.t, err)
	f.record(id, id.Stream(), events...)
	f.record(id, domain.TaskID(id+".work").Stream(), history...)
}

func (f floor) record(id domain.WorkflowID, stream domain.Stream, events ...domain.Event) {
	for _, e := range events {
		c, err := f.cases[id].Apply(domain.Recorded{Stream: stream, Head: domain.Head{Version: f.cases[id].Head(stream).Version + 1}, Time: noon, Event: e})
		require.NoError(f.t, err)
		f.cases[id] = c
	}
	f.Track(f.cases[id], noon)
}

// assignAll returns "workflow agent" for each choice, with the reason if it is not the usual one.
func (f floor) assignAll(now time.Time) (choices []string) {
	for c, ok := f.Next(now); ok; c, ok = f.Next(now) {
		f.record(c.Task.Workflow(), c.Task.Stream(), domain.TaskAssigned{Agent: c.Agent.ID, Until: now.Add(time.Minute)})
		choice := string(c.Task.Workflow()) + " " + string(c.Agent.ID)
		if c.Reason != dispatch.LeastLoaded {
			choice += " " + c.Reason
		}
		choices = append(choices, choice)
	}
	return choices
}

var plain domain.StartWorkflow

func TestPriorityThenAgeGoesToTheLeastLoadedUpToTheCeiling(t *testing.T) {
	f := newFloor(t, agent("a", 2), agent("b", 2))
	for id, priority := range map[domain.WorkflowID]domain.Priority{
		"1": domain.PriorityEnquiry, "2": domain.PriorityTrial, "3": domain.PriorityContract, "4": domain.PriorityEnquiry, "5": domain.PriorityContract,
	} {
		f.start(id, domain.StartWorkflow{Priority: priority})
	}
	assert.Equal(t, []string{"3 a", "5 b", "2 a", "1 b"}, f.assignAll(noon))
	assert.Equal(t, 1, f.Backlog()["r"])
	assert.Equal(t, []domain.WorkflowID{"1", "5"}, f.HeldBy("b"))

	f.record("5", "task-5.work", domain.TaskCompleted{Agent: "b"})
	assert.Equal(t, []string{"4 b"}, f.assignAll(noon))
	assert.Zero(t, f.Backlog()["r"])
}

func TestOnlyAnIdleAgentWithTheRoleAndTheCapabilityIsChosen(t *testing.T) {
	draining, stranger, unable := agent("a", 1), agent("b", 1), agent("c", 1)
	draining.Status, stranger.Role, unable.Capabilities = domain.Draining, "other", []string{"other"}
	f := newFloor(t, draining, stranger, unable)
	f.start("1", plain)
	assert.Empty(t, f.assignAll(noon))
	f.SetAgent(agent("d", 1))
	assert.Equal(t, []string{"1 d"}, f.assignAll(noon))
}

func TestRetriesGoToTheSameAgentOrToAStandby(t *testing.T) {
	soft, hard := domain.AttemptFailed{Agent: "b"}, domain.AttemptFailed{Agent: "a", Retry: domain.Retry{Standby: true}}
	f := newFloor(t, agent("a", 9), agent("b", 2))
	f.start("1", plain, soft)
	f.start("2", plain, hard)
	f.start("3", plain, soft)
	f.start("4", plain)
	assert.Equal(t, []string{"1 b " + dispatch.SameAgent, "2 b " + dispatch.Standby, "4 a"}, f.assignAll(noon), "a full agent holds up only its own retries")

	f.RemoveAgent("b")
	f.start("5", plain, hard)
	assert.Equal(t, []string{"3 a", "5 a"}, f.assignAll(noon), "with the wanted instance gone, any will do")
}

func TestADeferralPausesItsCapabilityAndADeclineDoesNot(t *testing.T) {
	later := noon.Add(time.Minute)
	f := newFloor(t, agent("a", 9))
	f.start("1", plain, domain.TaskDeferred{Agent: "a", Until: later.Add(time.Hour), Declined: true})
	f.start("2", plain)
	assert.Equal(t, []string{"2 a"}, f.assignAll(noon))

	f.record("2", "task-2.work", domain.TaskDeferred{Agent: "a", Until: later})
	f.start("3", plain)
	assert.Empty(t, f.assignAll(noon))
	assert.Equal(t, later, f.Wake(noon))
	assert.Equal(t, []string{"3 a"}, f.assignAll(later))
	due, _ := f.PopDue(later)
	assert.Equal(t, domain.WorkflowID("2"), due)
}

func TestPinnedWorkWaitsForItsRegionAndOtherWorkFailsOver(t *testing.T) {
	west, east := agent("a", 9), agent("b", 9)
	west.Region, east.Region = "west", "east"
	f := newFloor(t, west, east)
	later := noon.Add(time.Second)
	f.Bench("a", later)
	f.start("1", domain.StartWorkflow{Region: "west"})
	f.start("2", plain)
	assert.Equal(t, []string{"2 b"}, f.assignAll(noon))
	assert.Equal(t, later, f.Wake(noon))
	assert.Equal(t, []string{"1 a"}, f.assignAll(later))
}

func TestTheRegistryDecidesMembershipAndCapabilities(t *testing.T) {
	f := newFloor(t, agent("a", 9), agent("b", 9), agent("c", 9))
	f.SetRoster(dispatch.Roster{"b": {"other"}, "c": {"work"}})
	f.start("1", plain)
	f.start("2", plain)
	assert.Equal(t, []string{"1 c", "2 c"}, f.assignAll(noon))
}
