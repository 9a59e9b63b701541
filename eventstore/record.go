package eventstore

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/usher-onboarding/usher/domain"
)

// Record is an event as it is stored. A back end keeps every field exactly, byte for byte. Its strings are UTF-8
// without NUL, and a part that is empty may come back as nil.
type Record struct {
	// Position is set by the store, and is the only field that the hash leaves out.
	Position Position
	ID       string
	Stream   domain.Stream
	Version  int64
	Type     string
	// Schema is the version of the event type's format.
	Schema int64
	// Time is kept to the microsecond, and comes back in UTC.
	Time     time.Time
	Actor    string
	Workflow domain.WorkflowID
	// Cause is the id of the record that led to this one, if any did.
	Cause string
	// Clear is JSON. Sealed is empty, or JSON under AES-256-GCM with the workflow's key.
	Clear, Sealed []byte
	// Prev is the hash of the record before it in the stream, and all zeros for the first.
	Prev, Hash domain.Hash
}

// Sum computes the record's hash: the SHA-256 of Prev, then the numbers, then each other field behind its length,
// all numbers as 8 bytes big-endian.
func (r *Record) Sum() domain.Hash {
	b := append(make([]byte, 0, 512), r.Prev[:]...)
	for _, n := range [...]int64{r.Version, r.Schema, r.Time.UnixMicro()} {
		b = binary.BigEndian.AppendUint64(b, uint64(n))
	}
	for _, s := range [...]string{r.ID, string(r.Stream), r.Type, r.Actor, string(r.Workflow), r.Cause} {
		b = appendField(b, s)
	}
	h := sha256.New()
	for _, part := range [...][]byte{r.Clear, r.Sealed} { // which are too large to copy
		h.Write(binary.BigEndian.AppendUint64(b, uint64(len(part))))
		h.Write(part)
		b = b[:0]
	}
	return domain.Hash(h.Sum(b))
}

func appendField[T string | []byte](b []byte, field T) []byte {
	return append(binary.BigEndian.AppendUint64(b, uint64(len(field))), field...)
}

// Head returns the record as the head of its stream.
func (r *Record) Head() domain.Head { return domain.Head{Version: r.Version, ID: r.ID, Hash: r.Hash} }

// Verify returns a *CorruptError unless the record matches its own hash.
func (r *Record) Verify() error {
	if r.Sum() != r.Hash {
		return r.corrupt("hash_mismatch", "its bytes do not match its hash")
	}
	return nil
}

// Follows returns a *CorruptError unless the record is the one that comes after head.
func (r *Record) Follows(head domain.Head) error {
	switch {
	case r.Version != head.Version+1:
		return &CorruptError{Stream: r.Stream, Version: head.Version + 1, Code: "missing_record", Detail: "it is missing"}
	case r.Prev != head.Hash:
		return r.corrupt("broken_chain", "it is not chained to the event before it, so one of the two was changed")
	}
	return nil
}

func (r *Record) corrupt(code, detail string) *CorruptError {
	return &CorruptError{Stream: r.Stream, Version: r.Version, Type: r.Type, Code: code, Detail: detail}
}
