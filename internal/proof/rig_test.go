package proof

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// editable is a log that a test can tamper with.
type editable struct {
	eventstore.Store
	mu      sync.Mutex
	records []eventstore.Record
	// read counts the records that ReadAll has given.
	read int
}

func (l *editable) ReadAll(_ context.Context, after eventstore.Position, limit int) ([]eventstore.Record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, found := slices.BinarySearchFunc(l.records, after, func(r eventstore.Record, p eventstore.Position) int {
		return strings.Compare(string(r.Position), string(p))
	})
	if found {
		i++
	}
	page := slices.Clone(l.records[i:min(i+limit, len(l.records))])
	l.read += len(page)
	return page, nil
}

func (l *editable) Follow(ctx context.Context, after eventstore.Position, handle func([]eventstore.Record) error) error {
	for sleep.For(ctx, time.Millisecond) {
		if records, _ := l.ReadAll(ctx, after, pageSize); len(records) > 0 {
			if err := handle(records); err != nil {
				return err
			}
			after = records[len(records)-1].Position
		}
	}
	return ctx.Err()
}

func (l *editable) ReadStream(_ context.Context, stream domain.Stream, after int64) (records []eventstore.Record, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.records {
		if r.Stream == stream && r.Version > after {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b eventstore.Record) int { return int(a.Version - b.Version) })
	return records, nil
}

// renumber gives the records new positions, as a copy to another store does.
func (l *editable) renumber(prefix string) {
	for i := range l.records {
		l.records[i].Position = eventstore.Position(fmt.Sprintf("%s%08d", prefix, i+1))
	}
}

// rechain gives every record the hashes that its bytes call for, as a careful forger would.
func (l *editable) rechain() {
	heads := map[domain.Stream]domain.Head{}
	for i := range l.records {
		r := &l.records[i]
		r.Version, r.Prev = heads[r.Stream].Version+1, heads[r.Stream].Hash
		r.Hash = r.Sum()
		heads[r.Stream] = r.Head()
	}
}

type rig struct {
	*testing.T
	Notary
	log   *editable
	heads map[domain.Stream]domain.Head
}

func newRig(t *testing.T) *rig {
	path := filepath.Join(t.TempDir(), "keys.db")
	keys, err := sqlite.OpenKeys(t.Context(), path)
	require.NoError(t, err)
	db, err := sqldb.OpenSQLite(t.Context(), path, sqldb.Keys)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = keys.Close(), db.Close() })
	log := &editable{}
	return &rig{T: t, Notary: Notary{Log: log, Keys: keys, DB: db}, log: log, heads: map[domain.Stream]domain.Head{}}
}

func (r *rig) append(stream domain.Stream, kind, data string) domain.Hash {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	head, n := r.heads[stream], len(r.log.records)+1
	record := eventstore.Record{
		Position: eventstore.Position(fmt.Sprintf("%08d", n)), ID: fmt.Sprint(n), Stream: stream, Version: head.Version + 1, Type: kind, Schema: 1,
		Time: time.UnixMicro(int64(n)), Clear: []byte(data), Prev: head.Hash,
	}
	record.Hash = record.Sum()
	r.log.records, r.heads[stream] = append(r.log.records, record), record.Head()
	return record.Hash
}

// fill brings the log to a size. Each twenty records are four streams of five, in turn.
func (r *rig) fill(size int) {
	for i := len(r.log.records); i < size; i++ {
		r.append(domain.Stream(fmt.Sprintf("agent-%d-%d", i/20, i%4)), "agent.moved", "{}")
	}
}

// signAt fills the log to each size, and signs it.
func (r *rig) signAt(sizes ...int) (signed Signed) {
	for _, size := range sizes {
		r.fill(size)
		var err error
		signed, err = r.Sign(r.Context())
		require.NoError(r, err)
		require.EqualValues(r, size, signed.Size)
	}
	return signed
}

func (r *rig) exec(statement string) {
	_, err := r.DB.Writer.Exec(statement)
	require.NoError(r, err)
}

// verdict verifies twice, once with next to no memory of streams, and requires that both find the same first.
func (r *rig) verdict(copies ...Signed) Verdict {
	var opts Verification
	for _, c := range copies {
		opts.Copies = append(opts.Copies, Copy{"copy", c.Note})
	}
	v, err := r.Verify(r.Context(), opts)
	require.NoError(r, err)
	forgetful, err := r.verify(r.Context(), opts, 1)
	require.NoError(r, err)
	require.Equal(r, v.List[:min(1, v.Count)], forgetful.List[:min(1, forgetful.Count)])
	require.Equal(r, v.Count == 0, v.OK)
	return v
}

func codes(v Verdict) (list []string) {
	for _, f := range v.List {
		list = append(list, f.Code)
	}
	return list
}
