package projections

import (
	"context"
	"encoding/json"
	"errors"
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
	Time     time.Time         `json:"time"`
	Actor    string            `json:"actor"`
	Workflow domain.WorkflowID `json:"workflow_id,omitempty"`
	Cause    string            `json:"cause,omitempty"`
	Hash     string            `json:"hash"`
	// Data is the clear part, which holds no personal data.
	Data json.RawMessage `json:"data"`
	// Sealed is the encrypted part, opened. The feed leaves it out.
	Sealed *domain.Sealed `json:"sealed,omitempty"`
	// Unreadable is set on the feed for a record that fails its hash. Its data is then empty.
	Unreadable bool `json:"unreadable,omitzero"`
}

// eventOf shows a record, with the sealed part of its event if the event is given.
func eventOf(r *eventstore.Record, event domain.Event) Event {
	e := Event{
		Position: string(r.Position), ID: r.ID, Stream: r.Stream, Version: r.Version, Type: r.Type, Time: r.Time,
		Actor: r.Actor, Workflow: r.Workflow, Cause: r.Cause, Hash: r.Hash.String(), Data: r.Clear,
	}
	if event != nil {
		e.Sealed = eventstore.SealedPart(event)
	} else if r.Verify() != nil || !json.Valid(r.Clear) {
		e.Data, e.Unreadable = json.RawMessage("{}"), true
	}
	return e
}

func eventKey(e Event) string { return e.Position }

// Feed returns a page of the whole log.
func (v *Views) Feed(ctx context.Context, p Paging) (Page[Event], error) {
	records, err := v.journal.ReadAll(ctx, eventstore.Position(p.After), p.limit()+1)
	return cut(clearEvents(records), Paging{Limit: p.Limit}, eventKey), cursorError(err)
}

// FollowFeed hands every event after a position to handle, until it or the context fails.
func (v *Views) FollowFeed(ctx context.Context, after string, handle func([]Event) error) error {
	return cursorError(v.journal.Follow(ctx, eventstore.Position(after), func(records []eventstore.Record) error {
		return handle(clearEvents(records))
	}))
}

func clearEvents(records []eventstore.Record) []Event {
	events := make([]Event, len(records))
	for i := range records {
		events[i] = eventOf(&records[i], nil)
	}
	return events
}

func cursorError(err error) error {
	if errors.Is(err, eventstore.ErrBadPosition) {
		return &domain.Refusal{Code: "bad_cursor", Field: "after", Message: "this is not a position that the feed gave"}
	}
	return err
}
