package message

import "time"

// Profile is what an agent says of itself when it registers.
type Profile struct {
	ID           string   `json:"agent_id" example:"billing-001"`
	Role         string   `json:"role" example:"billing"`
	Capabilities []string `json:"capabilities"`
	// MaxLoad is the most tasks that the agent holds at once.
	MaxLoad int `json:"max_load" example:"10"`
	// HealthURL is where the agent's process serves /health. An agent inside the server has none.
	HealthURL string `json:"health_url,omitempty"`
	// Region is where the agent's queues are to be. It defaults to the server's home region.
	Region string `json:"region,omitempty"`
}

// Session is one life of an agent, from its registration.
type Session struct {
	ID          string `json:"agent_id"`
	Incarnation int    `json:"incarnation"`
	// Assignments and Reports are its topics, for an agent that uses the transport itself.
	Assignments string `json:"assignments"`
	Reports     string `json:"reports"`
}

// The codes with which the control plane tells an agent that its session is over.
const (
	// OutOfService means that it has been given up or drained, and may register again.
	OutOfService = "not_registered"
	// Replaced means that another process has registered under its id.
	Replaced = "replaced"
)

// Health is an agent's answer to a health check. It is never stored.
type Health struct {
	// Executing and Reporting count the agent's tasks in each phase.
	Executing int       `json:"executing"`
	Reporting int       `json:"reporting"`
	Breakers  []Breaker `json:"breakers,omitempty"`
}

// Breaker is the state of the circuit breaker in front of one outside service.
type Breaker struct {
	Service string `json:"service"`
	// State is "closed", "open" or "half_open".
	State string `json:"state"`
	// PausedUntil is set while the breaker is open, or while a Retry-After is being honoured.
	PausedUntil time.Time `json:"paused_until,omitzero"`
}
