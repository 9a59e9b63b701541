package e2e

import (
	"encoding/json"
	"time"
)

// What the program says, as far as the tests read it.

type page[T any] struct {
	Items []T
	Next  string
}

type problem struct {
	Status       int
	Detail, Code string
	Errors       []struct{ Location string }
}

func (p problem) field() string {
	if len(p.Errors) == 0 {
		return ""
	}
	return p.Errors[0].Location
}

type onboarding struct {
	ID, Status string
	ClientID   string    `json:"client_id"`
	EndedAt    time.Time `json:"ended_at"`
	EndingAs   string    `json:"ending_as"`
	Steps      []step
	State      json.RawMessage
	SLA        struct {
		Tier   string
		Paused bool
		Stages []stage
	}
}

func (o onboarding) step(name string) step {
	for _, s := range o.Steps {
		if s.Name == name {
			return s
		}
	}
	return step{}
}

type step struct {
	Name, Status, Error string
	Attempts            int
	Result              struct{ Checks []check }
}

type check struct{ Name, Outcome string }

type stage struct {
	Stage    string
	DueAt    time.Time `json:"due_at"`
	AtRisk   bool      `json:"at_risk"`
	Breached bool
}

type review struct {
	ID, Step, Instructions, Draft string
	OnboardingID                  string `json:"onboarding_id"`
	Undo                          bool
	Reasons, Decisions            []string
	Assignee                      string
	NeedsTwo                      bool                         `json:"needs_two_approvers"`
	FirstApproval                 *struct{ By, Reason string } `json:"first_approval"`
}

type event struct {
	Position, Stream, Type string
	Workflow               string `json:"workflow_id"`
	Version                int
	Time                   time.Time
	Unreadable             bool
	Data                   struct {
		Task                     string `json:"task_id"`
		Agent                    string `json:"agent_id"`
		Source, Step, Capability string
		Attempt                  int
		Retry                    *struct{ At time.Time }
	}
}

type entry struct {
	Position, Decision, Actor, Reason string
	Time                              time.Time `json:"ts"`
	Task                              string    `json:"task_id"`
	Agent                             string    `json:"agent_id"`
}

func reasonOf(e entry) string { return e.Reason }
func actorOf(e entry) string  { return e.Actor }

type agent struct {
	ID           string `json:"agent_id"`
	Status       string
	Capabilities []string
	Load         int `json:"current_load"`
	MaxLoad      int `json:"max_load"`
	Breakers     []breaker
}

type breaker struct {
	Service, State string
	PausedUntil    time.Time `json:"paused_until"`
}

type replayed struct {
	ID, Status                   string
	Events, Checksums, Decisions int
	State                        json.RawMessage
	Divergence                   *struct {
		Stream  string
		Version int
	}
}

type workspace struct{ Name, Status string }

type user struct {
	Name   string `json:"user_name"`
	Active bool
}

type mail struct {
	To, Text, Calendar string
	MessageID          string `json:"message_id"`
}

type fault struct {
	Service string
	Caught  int
}
