package domain

import "strings"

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

func (FileRead) EventType() string         { return "incident.file_read" }
func (EvidenceExported) EventType() string { return "incident.evidence_exported" }
func (MessageRefused) EventType() string   { return "incident.message_refused" }
func (StreamParked) EventType() string     { return "incident.stream_parked" }

// Reading is what a FileRead was of. Its value is the reason that the audit log gives.
type Reading string

// The readings.
const (
	// ReadOriginal is a file as it arrived: a document, an item of the inbox or a registry's reply.
	ReadOriginal Reading = "original_downloaded"
	// ReadContents is what was read from a document: its text, its fields or its history.
	ReadContents Reading = "contents_viewed"
	// ReadDraft is what was drafted for a manual step.
	ReadDraft Reading = "draft_downloaded"
)

// Stream names the stream that records a reading.
func (r Reading) Stream(id string) Stream { return NewStream(KindIncident, string(r)+"-"+id) }

// ReadingOf tells the reading from the stream of its FileRead.
func ReadingOf(s Stream) Reading {
	for _, r := range []Reading{ReadContents, ReadDraft} {
		if strings.HasPrefix(string(s), string(r.Stream(""))) {
			return r
		}
	}
	return ReadOriginal
}
