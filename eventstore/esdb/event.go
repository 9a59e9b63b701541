package esdb

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// envelope is an event's metadata: the fields of a record that EventStoreDB has no place for.
type envelope struct {
	ID         string            `json:"id"`
	Schema     int64             `json:"schema"`
	TimeMicros int64             `json:"time_us"`
	Actor      string            `json:"actor"`
	Workflow   domain.WorkflowID `json:"workflow,omitempty"`
	Cause      string            `json:"cause,omitempty"`
	Sealed     []byte            `json:"sealed,omitempty"`
	Prev       string            `json:"prev"`
	Hash       string            `json:"hash"`
}

func encode(r *eventstore.Record) (client.EventData, error) {
	if r.Type == "" || r.Type[0] == '$' {
		return client.EventData{}, fmt.Errorf("EventStoreDB cannot keep a record of type %q", r.Type)
	}
	for _, text := range [...]string{r.ID, string(r.Stream), r.Type, r.Actor, string(r.Workflow), r.Cause} {
		if !utf8.ValidString(text) { // JSON would alter it, and with it the hash
			return client.EventData{}, fmt.Errorf("event %d of %q has a name or an id that is not UTF-8", r.Version, r.Stream)
		}
	}
	metadata, err := json.Marshal(envelope{
		ID: r.ID, Schema: r.Schema, TimeMicros: r.Time.UnixMicro(), Actor: r.Actor, Workflow: r.Workflow,
		Cause: r.Cause, Sealed: r.Sealed, Prev: hex.EncodeToString(r.Prev[:]), Hash: hex.EncodeToString(r.Hash[:]),
	})
	// The server takes an append whose event ids it has at that revision for a retry, and answers that it succeeded
	// without comparing contents. So the id stands for the whole record.
	id := uuid.NewSHA1(uuid.Nil, append([]byte(r.ID), r.Hash[:]...))
	e := client.EventData{EventID: id, EventType: r.Type, ContentType: client.ContentTypeBinary, Data: r.Clear, Metadata: metadata}
	if utf8.Valid(r.Clear) && json.Valid(r.Clear) {
		e.ContentType = client.ContentTypeJson
	}
	return e, err
}

// owns reports whether an event of $all is a record. A deleted stream's tombstone has a $ type, and is not.
func (l *Log) owns(e *client.RecordedEvent) bool {
	return strings.HasPrefix(e.StreamID, l.prefix) && !strings.HasPrefix(e.EventType, "$")
}

// decode never fails. What another program wrote to one of the log's streams becomes a record that fails its hash,
// which halts that stream and no other.
func (l *Log) decode(e *client.RecordedEvent) eventstore.Record {
	var m envelope
	if json.Unmarshal(e.UserMetadata, &m) != nil {
		m = envelope{}
	}
	return eventstore.Record{
		Position: formatPosition(e.Position), ID: m.ID, Stream: domain.Stream(strings.TrimPrefix(e.StreamID, l.prefix)),
		Version: int64(e.EventNumber) + 1, Type: e.EventType, Schema: m.Schema, Time: time.UnixMicro(m.TimeMicros).UTC(),
		Actor: m.Actor, Workflow: m.Workflow, Cause: m.Cause,
		Clear: e.Data, Sealed: m.Sealed, Prev: decodeHash(m.Prev), Hash: decodeHash(m.Hash),
	}
}

func decodeHash(s string) (hash domain.Hash) {
	if b, err := hex.DecodeString(s); err == nil && len(b) == len(hash) {
		copy(hash[:], b)
	}
	return hash
}

const positionDigits = 16

func formatPosition(p client.Position) eventstore.Position {
	return eventstore.Position(fmt.Sprintf("%0*x%0*x", positionDigits, p.Commit, positionDigits, p.Prepare))
}

// parsePosition reads the empty position as the start of $all.
func parsePosition(p eventstore.Position) (client.AllPosition, error) {
	if p == "" {
		return client.Start{}, nil
	}
	if len(p) == 2*positionDigits {
		commit, commitErr := strconv.ParseUint(string(p[:positionDigits]), 16, 63)
		prepare, prepareErr := strconv.ParseUint(string(p[positionDigits:]), 16, 63)
		parsed := client.Position{Commit: commit, Prepare: prepare}
		if commitErr == nil && prepareErr == nil && prepare <= commit && formatPosition(parsed) == p {
			return parsed, nil
		}
	}
	return nil, eventstore.ErrBadPosition
}
