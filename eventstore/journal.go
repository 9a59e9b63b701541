package eventstore

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"github.com/usher-onboarding/usher/domain"
)

// secretID names the key behind keyed hashes.
const secretID = "secret"

// Journal reads and writes domain events over a Store. It is safe for concurrent use.
type Journal struct {
	Store
	keys  Keys
	files Files
	// macs holds keyed hashes of the secret, since making one costs more than using it.
	macs    sync.Pool
	ciphers cipherCache
	// rules caches *domain.Rules that are known to be stored, by their two hashes.
	rules sync.Map
}

// NewJournal joins a log to its keys and files.
func NewJournal(ctx context.Context, store Store, keys Keys, files Files) (*Journal, error) {
	// The head is read first because the secret is made before any record: a process that is starting a new log at
	// this moment cannot then be mistaken for a lost key store.
	head, err := store.Head(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	secret, err := keys.Get(ctx, secretID)
	if errors.Is(err, domain.ErrNotFound) {
		if head != "" {
			return nil, errors.New("the log has records and the key store is empty: restore the key store that belongs with this log")
		}
		secret, err = keys.Create(ctx, secretID)
	}
	if err != nil {
		return nil, fmt.Errorf("read the key store: %w", err)
	}
	return &Journal{Store: store, keys: keys, files: files, macs: sync.Pool{New: func() any { return hmac.New(sha256.New, secret) }}}, nil
}

// Write appends events to a stream after head.
func (j *Journal) Write(ctx context.Context, stream domain.Stream, head domain.Head, origin Origin, events ...domain.Event) error {
	a, err := j.Encode(ctx, stream, head, origin, events...)
	if err != nil {
		return err
	}
	return j.Append(ctx, a)
}

// Read returns a stream's events after head, with their hashes and their chain checked.
func (j *Journal) Read(ctx context.Context, stream domain.Stream, head domain.Head) ([]domain.Recorded, error) {
	records, err := j.ReadStream(ctx, stream, head.Version)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", stream, err)
	}
	events := make([]domain.Recorded, len(records))
	for i := range records {
		if events[i], err = j.Next(ctx, head, &records[i]); err != nil {
			return nil, err
		}
		head = events[i].Head
	}
	return events, nil
}

// Next decodes the record that should come after head.
func (j *Journal) Next(ctx context.Context, head domain.Head, r *Record) (domain.Recorded, error) {
	event, err := j.Decode(ctx, r)
	if err != nil {
		return event, err
	}
	return event, r.Follows(head)
}
