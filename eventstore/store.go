// Package eventstore is the log: its contract, its record format, and the Journal that turns domain events into
// sealed, hash-chained records and back. The back ends are in the packages beneath it.
package eventstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
)

// Position is a place in the whole log. Positions sort as strings in commit order, and mean nothing else outside
// the store that gave them. The empty Position comes before every record.
type Position string

// Store is the log. Package storetest holds the suite that every back end must pass.
type Store interface {
	// Append makes appends durable, in order. Each is atomic. After an error any prefix of them may have survived;
	// the error is a *ConflictError if a stream was not at its expected version. The store may keep the records'
	// bytes, so the caller must not change them.
	Append(ctx context.Context, appends ...Append) error
	// ReadStream returns a stream's records after the given version. A stream that does not exist has none.
	ReadStream(ctx context.Context, stream domain.Stream, after int64) ([]Record, error)
	// ReadAll returns up to limit records following after, and fewer only at the log's end. No record ever appears
	// later at an earlier position. The records may be shared, and must not be changed.
	ReadAll(ctx context.Context, after Position, limit int) ([]Record, error)
	// Follow hands every record following after to handle, once and in order, until handle or the context fails.
	// No batch is empty. A slow handle holds up nothing else, and may itself use the store.
	Follow(ctx context.Context, after Position, handle func([]Record) error) error
	// Head returns the position of the last record.
	Head(ctx context.Context) (Position, error)
}

// Append adds records to one stream, if it has exactly Expected records so far.
type Append struct {
	Stream   domain.Stream
	Expected int64
	Records  []Record
}

// Check returns an error unless the records are the next ones of the stream.
func (a Append) Check() error {
	if len(a.Records) == 0 || a.Stream == "" || a.Expected < 0 {
		return fmt.Errorf("append to %q: it needs a stream, a version and records", a.Stream)
	}
	for i, r := range a.Records {
		if r.Stream != a.Stream || r.Version != a.Expected+int64(i)+1 {
			return fmt.Errorf("append to %s at version %d: record %d is for %s, version %d", a.Stream, a.Expected, i, r.Stream, r.Version)
		}
	}
	return nil
}

// ConflictError says that someone else wrote first. Read the stream, and decide again.
type ConflictError struct {
	Stream   domain.Stream
	Expected int64
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("stream %s is not at version %d", e.Stream, e.Expected)
}

// CorruptError names a record that cannot be trusted or understood. Reading it again will not help.
type CorruptError struct {
	Stream  domain.Stream
	Version int64
	Type    string
	// Code is a reason code, and Detail explains it. Neither holds personal data.
	Code, Detail string
}

func (e *CorruptError) Error() string {
	if e.Type == "" {
		return fmt.Sprintf("event %d of %s: %s", e.Version, e.Stream, e.Detail)
	}
	return fmt.Sprintf("event %d of %s (%s): %s", e.Version, e.Stream, e.Type, e.Detail)
}

func (e *CorruptError) Unwrap() error { return domain.ErrCorrupt }

// ErrBadPosition is returned for a position that is not of the store's form.
var ErrBadPosition = errors.New("not a position in this log")

// KeyBytes is the length of a key.
const KeyBytes = 32

// Keys holds encryption keys apart from the log, so that destroying one makes its records unreadable.
type Keys interface {
	// Create durably stores a new random key under the id, unless there is one, and returns the stored key.
	Create(ctx context.Context, id string) ([]byte, error)
	// Get returns a key, or domain.ErrNotFound.
	Get(ctx context.Context, id string) ([]byte, error)
	// Destroy durably puts a tombstone in a key's place, whether or not there is a key. From then on, Create and Get
	// return domain.ErrErased.
	Destroy(ctx context.Context, id string) error
}

// Files holds sealed files. Owners and ids have only lower-case letters, digits and dashes; others are refused.
type Files interface {
	// Put durably stores a file, whole or not at all.
	Put(ctx context.Context, owner, id string, content []byte) error
	// Get returns a file, or domain.ErrNotFound.
	Get(ctx context.Context, owner, id string) ([]byte, error)
	// Delete durably removes all of an owner's files. An owner may have none.
	Delete(ctx context.Context, owner string) error
}
