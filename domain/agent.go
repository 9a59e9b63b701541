package domain

import (
	"fmt"
	"slices"

	"github.com/usher-onboarding/usher/domain/message"
)

// MaxLoad is the most tasks that any agent holds at once.
const MaxLoad = 10

// AgentStatus is a stage in an agent's life.
type AgentStatus string

// The stages. Assigned, Executing and Reporting are derived from leases and health checks, and never appended.
const (
	// Provisioning: the agent is known, and its queue is being made.
	Provisioning AgentStatus = "PROVISIONING"
	// Registering: the queue exists, and the agent has yet to listen to it.
	Registering AgentStatus = "REGISTERING"
	Idle        AgentStatus = "IDLE"
	Assigned    AgentStatus = "ASSIGNED"
	Executing   AgentStatus = "EXECUTING"
	Reporting   AgentStatus = "REPORTING"
	// Failed: its health checks failed, and its leases are void.
	Failed AgentStatus = "FAILED"
	// Draining: it gets no new tasks.
	Draining   AgentStatus = "DRAINING"
	Terminated AgentStatus = "TERMINATED"
)

var agentMoves = map[AgentStatus][]AgentStatus{
	Provisioning: {Registering, Failed, Draining},
	Registering:  {Idle, Failed, Draining},
	Idle:         {Failed, Draining},
	Failed:       {Draining},
	Draining:     {Failed, Terminated},
}

// ReplicaLost is why the agents inside a server are given up when another replica takes over.
const ReplicaLost = "replica_lost"

// AgentRegistered begins a life of an agent, and voids the leases of any earlier one.
type AgentRegistered struct {
	Role         string   `json:"role"`
	Capabilities []string `json:"capabilities"`
	MaxLoad      int      `json:"max_load"`
	HealthURL    string   `json:"health_url,omitempty"`
	Region       string   `json:"region,omitempty"`
	Incarnation  int      `json:"incarnation"`
}

// AgentMoved is a step in an agent's life.
type AgentMoved struct {
	To     AgentStatus `json:"to"`
	Reason string      `json:"reason"`
}

func (AgentRegistered) EventType() string { return "agent.registered" }
func (AgentMoved) EventType() string      { return "agent.moved" }

// Agent is the fold of an agent's stream.
type Agent struct {
	ID   AgentID
	Head Head
	AgentRegistered
	Status AgentStatus

	// lastFailed is the latest incarnation that was given up.
	lastFailed int
}

// Evolve returns the agent after an event.
func (a Agent) Evolve(event Event) Agent {
	switch e := event.(type) {
	case AgentRegistered:
		a.AgentRegistered, a.Status = e, Provisioning
	case AgentMoved:
		if a.Status = e.To; e.To == Failed {
			a.lastFailed = a.Incarnation
		}
	}
	return a
}

// InService reports whether the agent's present life has neither failed nor ended.
func (a Agent) InService() bool { return a.Status != Terminated && a.lastFailed < a.Incarnation }

// Session describes the agent's present life.
func (a Agent) Session() message.Session {
	return message.Session{
		ID: string(a.ID), Incarnation: a.Incarnation,
		Assignments: message.AgentTopic(a.Role, string(a.ID), a.Incarnation, a.Region), Reports: message.ReportsTopic(a.Region),
	}
}

// Loss is what has become of a lease's holder.
type Loss int

// The kinds of loss.
const (
	NotLost Loss = iota
	// Restarted: a new process has taken the agent's id, so the one that held the lease is gone.
	Restarted
	// Silent: the agent was given up. It may only be paused or cut off, and may still have its effect.
	Silent
	// Unreachable: the assignment could not be sent. It may have arrived all the same.
	Unreachable
)

// Lost tells whether a lease that this agent took is void, and why.
func (a Agent) Lost(l Lease) Loss {
	switch {
	case l.Incarnation > a.Incarnation:
		return NotLost // the lease is newer than what is known of the agent
	case l.Incarnation <= a.lastFailed || a.Status == Terminated:
		return Silent
	case l.Incarnation < a.Incarnation:
		return Restarted
	}
	return NotLost
}

// Register decides an agent's start or restart.
func (a Agent) Register(p message.Profile) ([]Event, error) {
	invalid := func(field, format string, args ...any) ([]Event, error) {
		return nil, &Refusal{Code: "bad_profile", Field: field, Message: fmt.Sprintf(format, args...)}
	}
	const maxCapabilities = 64
	switch {
	case !a.ID.Valid() || a.ID == message.Orchestrator:
		return invalid("agent_id", "an agent's id has up to 64 lower-case letters, digits and dashes")
	case !rolePattern.MatchString(p.Role):
		return invalid("role", "a role's name has lower-case letters, digits, dashes and underscores")
	case len(p.Capabilities) == 0 || len(p.Capabilities) > maxCapabilities ||
		slices.ContainsFunc(p.Capabilities, func(c string) bool { return !codePattern.MatchString(c) }):
		return invalid("capabilities", "give 1 to %d capabilities, each of lower-case letters, digits and underscores", maxCapabilities)
	case p.MaxLoad < 1 || p.MaxLoad > MaxLoad:
		return invalid("max_load", "an agent holds 1 to %d tasks", MaxLoad)
	case a.Role != "" && a.Role != p.Role:
		return nil, refuse("id_taken", "%s is an agent of role %s", a.ID, a.Role)
	case a.Status != "" && a.Status != Terminated && a.HealthURL == "" && p.HealthURL != "":
		return nil, refuse("id_taken", "%s runs inside the server: choose another id", a.ID)
	}
	return []Event{AgentRegistered{
		Role: p.Role, Capabilities: p.Capabilities, MaxLoad: p.MaxLoad, HealthURL: p.HealthURL, Region: p.Region, Incarnation: a.Incarnation + 1,
	}}, nil
}

// Move decides a step in the agent's life. A move to where it already stands changes nothing.
func (a Agent) Move(to AgentStatus, reason string) ([]Event, error) {
	if a.Status == to {
		return nil, nil
	}
	if !slices.Contains(agentMoves[a.Status], to) {
		return nil, refuse("illegal_move", "agent %s cannot go from %s to %s", a.ID, a.Status, to)
	}
	if to == Failed {
		return []Event{AgentMoved{To: Failed, Reason: reason}, AgentMoved{To: Draining, Reason: reason}}, nil
	}
	return []Event{AgentMoved{To: to, Reason: reason}}, nil
}

// Shown returns the status to show for an agent, given its open leases and what it last said of them.
func (s AgentStatus) Shown(load int, health message.Health) AgentStatus {
	switch {
	case s != Idle || load == 0:
		return s
	case health.Executing > 0:
		return Executing
	case health.Reporting > 0:
		return Reporting
	}
	return Assigned
}
