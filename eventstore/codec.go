package eventstore

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/usher-onboarding/usher/domain"
)

// encoding leaves the escapes in raw JSON as they are, since checksums and hashes cover its bytes.
var encoding = jsonv2.JoinOptions(jsonv2.Deterministic(true), jsontext.PreserveRawStrings(true))

// eventType is what the codec knows of one type of event.
type eventType struct {
	goType reflect.Type
	// sealed is the index of the domain.Sealed field, or -1.
	sealed int
}

var eventTypes = func() map[string]eventType {
	types := map[string]eventType{}
	for _, e := range domain.Events() {
		t := eventType{goType: reflect.TypeOf(e), sealed: -1}
		for field := range t.goType.Fields() {
			if field.Type == reflect.TypeFor[domain.Sealed]() {
				t.sealed = field.Index[0]
			}
		}
		types[e.EventType()] = t
	}
	return types
}()

// Origin says when, by whom and why events came about.
type Origin struct {
	Time  time.Time
	Actor string
	// Workflow, if the events belong to one, also names the key that seals them.
	Workflow domain.WorkflowID
	Cause    string
}

// Encode makes the append that adds events to a stream after head. It stores nothing.
func (j *Journal) Encode(ctx context.Context, stream domain.Stream, head domain.Head, origin Origin, events ...domain.Event) (Append, error) {
	a := Append{Stream: stream, Expected: head.Version, Records: make([]Record, len(events))}
	for i, event := range events {
		r := &a.Records[i]
		*r = Record{
			ID: NewID(), Stream: stream, Version: head.Version + 1, Type: event.EventType(), Schema: SchemaVersion(event.EventType()),
			Time: origin.Time.UTC().Truncate(time.Microsecond), Actor: origin.Actor, Workflow: origin.Workflow, Cause: origin.Cause, Prev: head.Hash,
		}
		if err := j.encodeParts(ctx, r, event); err != nil {
			return Append{}, fmt.Errorf("encode %s for %s: %w", r.Type, stream, err)
		}
		r.Hash = r.Sum()
		head = r.Head()
	}
	return a, nil
}

func (j *Journal) encodeParts(ctx context.Context, r *Record, event domain.Event) (err error) {
	if _, known := eventTypes[r.Type]; !known {
		return errors.New("the type is not in domain.Events")
	}
	if r.Clear, err = jsonv2.Marshal(event, encoding); err != nil {
		return err
	}
	sealed := SealedPart(event)
	if sealed == nil {
		return nil
	}
	plain, err := jsonv2.Marshal(sealed, encoding)
	if err != nil {
		return err
	}
	aead, err := j.cipher(ctx, r)
	if errors.Is(err, domain.ErrErased) {
		return r.corrupt(domain.RefusedErased, "its client has been erased, so it cannot be sealed")
	} else if err != nil {
		return err
	}
	r.Sealed = aead.Seal(nil, nil, plain, r.binding())
	return nil
}

// SealedPart returns the sealed part of an event, or nil if it is empty.
func SealedPart(event domain.Event) *domain.Sealed {
	t, known := eventTypes[event.EventType()]
	if !known || t.sealed < 0 {
		return nil
	}
	field := reflect.ValueOf(event).Field(t.sealed)
	if field.IsZero() {
		return nil
	}
	sealed, _ := reflect.TypeAssert[domain.Sealed](field)
	return &sealed
}

// binding ties a sealed part to its record, so that it cannot be moved to another.
func (r *Record) binding() []byte {
	return []byte(string(r.Stream) + "\x00" + strconv.FormatInt(r.Version, 10) + "\x00" + r.Type)
}

// Recorded pairs the record with its event.
func (r *Record) Recorded(event domain.Event) domain.Recorded {
	return domain.Recorded{Stream: r.Stream, Head: r.Head(), Time: r.Time, Actor: r.Actor, Event: event}
}

// Event checks the record's hash and reads its clear part, which needs no key. Any error is a *CorruptError.
func (r *Record) Event() (domain.Event, error) { return r.decode(domain.Sealed{}) }

func (r *Record) decode(sealed domain.Sealed) (domain.Event, error) {
	if err := r.Verify(); err != nil {
		return nil, err
	}
	t, known := eventTypes[r.Type]
	if !known || r.Schema < 1 || r.Schema > SchemaVersion(r.Type) {
		return nil, r.corrupt("unknown_type", fmt.Sprintf("this release does not know the type at schema version %d: upgrade Usher", r.Schema))
	}
	value := reflect.New(t.goType)
	if clear, err := r.upcastClear(); err != nil || jsonv2.Unmarshal(clear, value.Interface()) != nil {
		return nil, r.corrupt("bad_format", "its clear part is not of its type")
	}
	if t.sealed >= 0 {
		value.Elem().Field(t.sealed).Set(reflect.ValueOf(sealed))
	}
	event, _ := reflect.TypeAssert[domain.Event](value.Elem())
	return event, nil
}

// Decode checks a record's hash and reads all of its event, or after erasure its clear part.
func (j *Journal) Decode(ctx context.Context, r *Record) (domain.Recorded, error) {
	sealed, sealErr := j.unseal(ctx, r)
	event, err := r.decode(sealed)
	if err != nil { // a wrong hash explains a seal that does not open, so it goes first
		return domain.Recorded{}, err
	}
	recorded := r.Recorded(event)
	if recorded.Erased = errors.Is(sealErr, domain.ErrErased); recorded.Erased {
		sealErr = nil
	}
	return recorded, sealErr
}

func (j *Journal) unseal(ctx context.Context, r *Record) (sealed domain.Sealed, err error) {
	if len(r.Sealed) == 0 {
		return sealed, nil
	}
	aead, err := j.cipher(ctx, r)
	if err != nil {
		return sealed, err
	}
	plain, err := aead.Open(nil, nil, r.Sealed, r.binding())
	if err != nil {
		return sealed, r.corrupt("bad_seal", "its sealed part does not open with the workflow's key")
	}
	if plain, err = r.upcastSealed(plain); err != nil || jsonv2.Unmarshal(plain, &sealed) != nil {
		return sealed, r.corrupt("bad_format", "its sealed part is not of its type")
	}
	return sealed, nil
}

// NewID returns a new id that sorts after those made before it.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }
