// Package tail lets the followers of a SQL log hear of this process's commits from memory.
package tail

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
)

const (
	// keepRecords and keepBytes bound what is remembered. A follower further behind reads the database.
	keepRecords = 4096
	keepBytes   = 16 << 20
	// spareRecords is how many are added between copies. Until the next copy, as many forgotten ones stay in memory.
	spareRecords = keepRecords / 2
	// pollInterval is how soon a follower sees another process's commit without a hint.
	pollInterval = 250 * time.Millisecond
	pageSize     = 1000
	digits       = 16
)

// Position writes a row number as a position.
func Position(n int64) eventstore.Position {
	if n == 0 {
		return ""
	}
	const zeros = "0000000000000000"
	number := strconv.FormatInt(n, 10)
	return eventstore.Position(zeros[min(len(number), digits):] + number)
}

// Number reads a position as a row number.
func Number(p eventstore.Position) (int64, error) {
	if p == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(string(p), 10, 63)
	if err != nil || len(p) != digits { // any other length would not sort with the rest
		return 0, eventstore.ErrBadPosition
	}
	return int64(n), nil
}

// Tail remembers the latest run of records with consecutive row numbers. The zero value is ready to use.
type Tail struct {
	mu      sync.Mutex
	first   int64
	records []eventstore.Record
	bytes   int
	// hints counts the calls of Hint.
	hints   atomic.Uint64
	changed chan struct{}
}

// Add remembers committed records, the first of which has the given row number, and wakes the followers.
func (t *Tail) Add(first int64, records []eventstore.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if first != t.first+int64(len(t.records)) {
		t.first, t.records, t.bytes = first, nil, 0
	}
	if len(records) > cap(t.records)-len(t.records) { // followers may still be reading the old array
		t.records = append(make([]eventstore.Record, 0, keepRecords+spareRecords+len(records)), t.records...)
	}
	t.records = append(t.records, records...)
	for i := range records {
		t.bytes += size(&records[i])
	}
	for len(t.records) > keepRecords || t.bytes > keepBytes {
		t.bytes -= size(&t.records[0])
		t.first, t.records = t.first+1, t.records[1:]
	}
	t.wake()
}

// Hint makes the followers read the database now, for a commit that is not in memory.
func (t *Tail) Hint() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hints.Add(1)
	t.wake()
}

func (t *Tail) wake() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

func size(r *eventstore.Record) int { return len(r.Clear) + len(r.Sealed) }

// after returns the remembered records after a row number, whether memory reaches back that far, and a channel that
// closes at the next commit.
func (t *Tail) after(n int64) (records []eventstore.Record, covered bool, changed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed == nil {
		t.changed = make(chan struct{})
	}
	start := n + 1 - t.first
	if t.first == 0 || start < 0 || start > int64(len(t.records)) {
		return nil, false, t.changed
	}
	end := min(int(start)+pageSize, len(t.records))
	return t.records[start:end:end], true, t.changed
}

// Follow implements Store.Follow over memory and the store's ReadAll.
func (t *Tail) Follow(ctx context.Context, store eventstore.Store, after eventstore.Position, handle func([]eventstore.Record) error) error {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var heeded uint64
	for polled := true; ctx.Err() == nil; {
		n, err := Number(after)
		if err != nil {
			return err
		}
		records, covered, changed := t.after(n)
		if hints := t.hints.Load(); len(records) == 0 && (polled || !covered || hints != heeded) {
			heeded = hints
			if records, err = store.ReadAll(ctx, after, pageSize); err != nil {
				return err
			}
		}
		polled = false
		if len(records) > 0 {
			if err := handle(records); err != nil {
				return err
			}
			after = records[len(records)-1].Position
			continue
		}
		select {
		case <-changed:
		case <-poll.C:
			polled = true
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
