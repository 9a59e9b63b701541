package domain

import "encoding/json"

// KeyClaimed binds an idempotency key to a workflow.
type KeyClaimed struct {
	Workflow WorkflowID `json:"workflow_id"`
	Client   ClientID   `json:"client_id,omitempty"`
	// Request is a keyed hash of what was asked for.
	Request Hash `json:"request"`
}

// DefinitionPublished stores a playbook or a policy in the stream that its hash names.
type DefinitionPublished struct {
	Kind string          `json:"kind"`
	Body json.RawMessage `json:"body"`
}

// MessageRefused audits a message that was not taken.
type MessageRefused struct {
	// Task is set only if such a task exists, and Agent only if such an agent has registered.
	Task   TaskID  `json:"task_id,omitempty"`
	Agent  AgentID `json:"agent_id,omitempty"`
	Reason string  `json:"reason"`
}

// StreamParked notes a record that could not be read. Its workflow stands still until it can be.
type StreamParked struct {
	Stream  Stream `json:"stream"`
	Version int64  `json:"version"`
	Reason  string `json:"reason"`
}

// FileRead audits a person's reading of an original file.
type FileRead struct{}

// EvidenceExported audits the making of an evidence file.
type EvidenceExported struct{}

// SlotReserved gives a host's time to one family of workflows.
type SlotReserved struct {
	Workflow WorkflowID `json:"workflow_id"`
}

// SlotReleased frees it again.
type SlotReleased struct{}

func (SlotReserved) EventType() string        { return "slot.reserved" }
func (SlotReleased) EventType() string        { return "slot.released" }
func (FileRead) EventType() string            { return "incident.file_read" }
func (EvidenceExported) EventType() string    { return "incident.evidence_exported" }
func (KeyClaimed) EventType() string          { return "key.claimed" }
func (DefinitionPublished) EventType() string { return "definition.published" }
func (MessageRefused) EventType() string      { return "incident.message_refused" }
func (StreamParked) EventType() string        { return "incident.stream_parked" }
