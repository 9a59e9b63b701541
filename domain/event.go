// Package domain holds Usher's events and its pure rules. Nothing here does I/O, reads a clock or draws a random
// number: time and identifiers arrive in commands, so any decision can be made again from the log.
package domain

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
)

// Event is a fact. Its fields are the record's clear part, apart from a field of type Sealed.
type Event interface {
	// EventType is the stored name, which never changes.
	EventType() string
}

// Sealed is the encrypted part of an event. Personal data, free text, checksums of state and file names go here
// and nowhere else.
type Sealed struct {
	Delta    json.RawMessage `json:"delta,omitzero"`
	Checksum string          `json:"checksum,omitzero"`
	Text     string          `json:"text,omitzero"`
	File     *File           `json:"file,omitzero"`
}

// File refers to a sealed file in the file store.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
}

// Hash is a SHA-256.
type Hash [32]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText writes the hash in hex.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads a hash in hex.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("a hash has %d hex digits, not %d", hex.EncodedLen(len(h)), len(text))
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// Head is the last record of a stream. The zero Head belongs to a stream with no records.
type Head struct {
	// Version counts the stream's records, from 1.
	Version int64
	ID      string
	Hash    Hash
}

// Recorded is an event with its place in the log.
type Recorded struct {
	Stream Stream
	Head
	Time  time.Time
	Actor string
	Event Event
	// Erased says that the key of its sealed part has been destroyed, so that part is empty.
	Erased bool
}

// Events returns one zero value of every type of event.
func Events() []Event {
	return []Event{
		WorkflowStarted{}, WorkflowAmended{}, CancellationRequested{}, ConditionEvaluated{}, StepAccepted{}, StepFailed{}, StepClosed{},
		SLAAtRisk{}, SLABreached{}, ClientWaitExpired{}, ClientReminderDue{},
		StepRequested{}, StepSkipped{}, StepWithdrawn{}, WorkflowStopping{}, WorkflowEnded{},
		TaskAssigned{}, LeaseRenewed{}, LeaseExpired{}, AttemptFailed{}, TaskDeferred{}, TaskCompleted{},
		TaskCharged{}, TaskDeadLettered{}, TaskReferred{}, TaskClaimed{}, TaskReleased{}, TaskEndorsed{}, TaskDecided{}, TaskClosed{},
		AgentRegistered{}, AgentMoved{},
		WorkflowLinked{}, ClientNoted{}, ClientMerged{}, HitsCleared{}, SlotReserved{}, SlotReleased{},
		KeyClaimed{}, DefinitionPublished{}, MessageRefused{}, StreamParked{}, FileRead{}, EvidenceExported{},
		ErasureRequested{}, ErasureBegun{}, ClientErased{}, HoldPlaced{}, HoldReleased{},
	}
}
