package commands

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// disk is the simulated log. It is the only thing that outlives a crash.
type disk struct {
	records []eventstore.Record
	streams map[domain.Stream][]int
	files   map[string][]byte
	// commits holds the types of the records of each list of appends.
	commits [][]string
}

func newDisk() *disk { return &disk{streams: map[domain.Stream][]int{}, files: map[string][]byte{}} }

var (
	errCrashed = errors.New("simulated crash")
	errIO      = errors.New("simulated I/O error")
)

// handle is one process's way to the disk.
type handle struct {
	*disk
	// beforeList runs between a decision and its appends, where another writer can come first.
	beforeList func()
	// fault, if set, is asked before each read, and before and after each append.
	fault       func(writing bool) error
	crashed     bool
	recordsRead int
}

func (h *handle) check(writing bool) error {
	if h.crashed {
		return errCrashed
	}
	if h.fault == nil {
		return nil
	}
	err := h.fault(writing)
	h.crashed = errors.Is(err, errCrashed)
	return err
}

func (h *handle) Append(_ context.Context, appends ...eventstore.Append) error {
	if len(appends) == 0 {
		return nil
	}
	if h.beforeList != nil {
		h.beforeList()
	}
	var types []string
	defer func() { h.commits = append(h.commits, types) }()
	for _, a := range appends {
		if err := errors.Join(a.Check(), h.check(true)); err != nil {
			return err
		}
		if int64(len(h.streams[a.Stream])) != a.Expected {
			return &eventstore.ConflictError{Stream: a.Stream, Expected: a.Expected}
		}
		for _, r := range a.Records {
			r.Position = eventstore.Position(fmt.Sprintf("%08d", len(h.records)+1))
			h.streams[a.Stream] = append(h.streams[a.Stream], len(h.records))
			h.records, types = append(h.records, r), append(types, r.Type)
		}
	}
	return h.check(true) // everything survived, and the writer may never learn it
}

func (h *handle) ReadStream(_ context.Context, stream domain.Stream, after int64) ([]eventstore.Record, error) {
	var records []eventstore.Record
	for _, i := range h.streams[stream][min(int(after), len(h.streams[stream])):] {
		records = append(records, h.records[i])
	}
	h.recordsRead += len(records)
	return records, h.check(false)
}

func (h *handle) ReadAll(_ context.Context, after eventstore.Position, limit int) ([]eventstore.Record, error) {
	from, _ := strconv.Atoi(string(after))
	records := h.records[from:min(from+limit, len(h.records))]
	h.recordsRead += len(records)
	return records, h.check(false)
}

func (h *handle) Head(context.Context) (eventstore.Position, error) {
	if len(h.records) == 0 {
		return "", nil
	}
	return h.records[len(h.records)-1].Position, nil
}

func (h *handle) Follow(context.Context, eventstore.Position, func([]eventstore.Record) error) error {
	return errors.New("the simulation decides when a reader hears of a record")
}

// derivedKeys needs no storage, so journals can outlive a seed.
type derivedKeys struct{}

func (k derivedKeys) Create(ctx context.Context, id string) ([]byte, error) { return k.Get(ctx, id) }

func (derivedKeys) Get(_ context.Context, id string) ([]byte, error) {
	key := sha256.Sum256([]byte(id))
	return key[:], nil
}

var errNoErasure = errors.New("the simulation erases nobody")

func (derivedKeys) Destroy(context.Context, string) error { return errNoErasure }
func (*handle) Delete(context.Context, string) error      { return errNoErasure }

func (h *handle) Put(_ context.Context, owner, id string, content []byte) error {
	h.files[owner+id] = content
	return h.check(true)
}

func (h *handle) Get(_ context.Context, owner, id string) ([]byte, error) {
	return h.files[owner+id], h.check(false)
}

func (h *handle) journal() *eventstore.Journal {
	return must(eventstore.NewJournal(context.Background(), h, derivedKeys{}, h))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
