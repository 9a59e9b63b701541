package domain

// KeyClaimed binds an idempotency key to a workflow.
type KeyClaimed struct {
	Workflow WorkflowID `json:"workflow_id"`
	Client   ClientID   `json:"client_id,omitempty"`
	// Request is a keyed hash of what was asked for.
	Request Hash `json:"request"`
}

// SlotReserved gives a host's time to one family of workflows.
type SlotReserved struct {
	Workflow WorkflowID `json:"workflow_id"`
}

// SlotReleased frees it again.
type SlotReleased struct{}

func (KeyClaimed) EventType() string { return "key.claimed" }

func (SlotReserved) EventType() string { return "slot.reserved" }

func (SlotReleased) EventType() string { return "slot.released" }
