package projections

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// Event is a record, for people and subscribers to read.
type Event struct {
	// Position is the event's place in the whole log, and a cursor for what follows it.
	Position string            `json:"position"`
	ID       string            `json:"id"`
	Stream   domain.Stream     `json:"stream"`
	Version  int64             `json:"version"`
	Type     string            `json:"type"`
	Schema   int64             `json:"schema"`
	Time     time.Time         `json:"time"`
	Actor    string            `json:"actor"`
	Workflow domain.WorkflowID `json:"workflow_id,omitempty"`
	Cause    string            `json:"cause,omitempty"`
	Hash     string            `json:"hash"`
	// Data is the clear part, which holds no personal data.
	Data json.RawMessage `json:"data"`
	// Sealed is the encrypted part, opened. The feed leaves it out until Reveal is called.
	Sealed *domain.Sealed `json:"sealed,omitempty"`
	// Erased stands in the place of a sealed part whose key has been destroyed.
	Erased bool `json:"erased,omitzero"`
	// Unreadable is set on the feed for a record that fails its hash, whose data is then empty, or whose sealed part
	// does not open.
	Unreadable bool `json:"unreadable,omitzero"`

	// record is kept while there is a sealed part to reveal.
	record *eventstore.Record
}

// eventOf shows a record, with the sealed part of its event if the event is given.
func eventOf(r *eventstore.Record, event domain.Event) Event {
	e := Event{
		Position: string(r.Position), ID: r.ID, Stream: r.Stream, Version: r.Version, Type: r.Type, Schema: r.Schema, Time: r.Time,
		Actor: r.Actor, Workflow: r.Workflow, Cause: r.Cause, Hash: r.Hash.String(), Data: r.Clear,
	}
	switch {
	case event != nil:
		e.Sealed = hidePassword(eventstore.SealedPart(event))
		e.Erased = e.Sealed == nil && len(r.Sealed) > 0
	case r.Verify() != nil || !json.Valid(r.Clear):
		e.Data, e.Unreadable = json.RawMessage("{}"), true
		if year := e.Time.Year(); year < 0 || year > 9999 { // JSON has no form for it
			e.Time = time.Time{}
		}
	case len(r.Sealed) > 0:
		e.record = new(*r) // a copy, which keeps the rest of its batch from staying in memory
	}
	return e
}

// hidePassword takes a locked document's password out of a delta, and with it the checksum that covers it.
func hidePassword(sealed *domain.Sealed) *domain.Sealed {
	if sealed == nil || !bytes.Contains(sealed.Delta, []byte(`"password"`)) {
		return sealed
	}
	var state struct {
		File struct{ Password json.RawMessage }
	}
	if _ = json.Unmarshal(sealed.Delta, &state); state.File.Password != nil { // a delta of another shape has none
		sealed.Delta, sealed.Checksum = json.RawMessage(domain.State(sealed.Delta).Apply(noPassword)), ""
	}
	return sealed
}

func eventKey(e Event) string { return e.Position }
