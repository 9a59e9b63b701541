package domain_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

var (
	profile    = message.Profile{Role: "billing", Capabilities: []string{"bill"}, MaxLoad: 10}
	registered = AgentRegistered{Role: "billing", Capabilities: []string{"bill"}, MaxLoad: 10, Incarnation: 1}
)

func givenAgent(events ...Event) Agent {
	a := Agent{ID: "billing-001"}
	for _, e := range events {
		a = a.Evolve(e)
	}
	return a
}

func registers(t *testing.T, a Agent, edit func(*message.Profile)) outcome {
	p := profile
	edit(&p)
	events, err := a.Register(p)
	return outcome{t, events, err}
}

func TestRegistering(t *testing.T) {
	registers(t, givenAgent(), func(*message.Profile) {}).then(registered)
	registers(t, givenAgent(), func(p *message.Profile) { p.MaxLoad = 11 }).thenRefused("bad_profile")
	registers(t, givenAgent(), func(p *message.Profile) { p.Capabilities = nil }).thenRefused("bad_profile")
	registers(t, Agent{ID: "a.b"}, func(*message.Profile) {}).thenRefused("bad_profile")
	registers(t, givenAgent(registered), func(p *message.Profile) { p.Role = "intake" }).thenRefused("id_taken")
	registers(t, givenAgent(registered), func(p *message.Profile) { p.HealthURL = "http://127.0.0.1:1/health" }).thenRefused("id_taken")
}

func TestOnlyLegalMovesAreTaken(t *testing.T) {
	legal := map[AgentStatus][]AgentStatus{
		Provisioning: {Registering, Failed, Draining},
		Registering:  {Idle, Failed, Draining},
		Idle:         {Failed, Draining},
		Failed:       {Draining},
		Draining:     {Failed, Terminated},
		Terminated:   {},
	}
	for from, allowed := range legal {
		for _, to := range []AgentStatus{Provisioning, Registering, Idle, Assigned, Executing, Reporting, Failed, Draining, Terminated} {
			events, err := givenAgent(registered, AgentMoved{To: from}).Move(to, "r")
			switch result := (outcome{t, events, err}); {
			case to == from:
				result.then()
			case !slices.Contains(allowed, to):
				result.thenRefused("illegal_move")
			case to == Failed:
				result.then(AgentMoved{To: Failed, Reason: "r"}, AgentMoved{To: Draining, Reason: "r"})
			default:
				result.then(AgentMoved{To: to, Reason: "r"})
			}
		}
	}
}

func TestALeaseOutlivesADrainButNotAFailureOrARestart(t *testing.T) {
	lease := Lease{Incarnation: 1}
	assert.Equal(t, NotLost, givenAgent(registered, AgentMoved{To: Draining}).Lost(lease))
	assert.Equal(t, Restarted, givenAgent(registered, AgentRegistered{Incarnation: 2}).Lost(lease))
	assert.Equal(t, Silent, givenAgent(registered, AgentMoved{To: Failed}, AgentMoved{To: Draining}).Lost(lease))
	assert.Equal(t, Silent, givenAgent(registered, AgentMoved{To: Failed}, AgentRegistered{Incarnation: 2}).Lost(lease))
}

func TestBusyStatusesAreDerived(t *testing.T) {
	assert.Equal(t, Idle, Idle.Shown(0, message.Health{Executing: 1}))
	assert.Equal(t, Assigned, Idle.Shown(1, message.Health{}))
	assert.Equal(t, Executing, Idle.Shown(2, message.Health{Executing: 1, Reporting: 1}))
	assert.Equal(t, Reporting, Idle.Shown(1, message.Health{Reporting: 1}))
	assert.Equal(t, Draining, Draining.Shown(1, message.Health{Executing: 1}))
}
