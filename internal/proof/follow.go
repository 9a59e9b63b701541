package proof

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
)

// lull is shorter than any failover, which may take the last records back.
const lull = 250 * time.Millisecond

// followed is a signed tree, extended with the records that were committed after it. The store hands this process's own
// commits over from memory, which spares the next signing from reading them back.
type followed struct {
	from Checkpoint
	tree tree
	// unsaved holds the completed tiles that have yet to be stored.
	unsaved []*tile
}

// follow extends a checkpoint's tree until the context ends. A failure only leaves more for the next signing to read.
func (n Notary) follow(ctx context.Context, s Signed) *followed {
	f := &followed{from: s.Checkpoint, tree: s.tree}
	f.tree.peaks = slices.Clone(f.tree.peaks)
	var (
		last eventstore.Record
		// heard stays zero after the first records, since memory may have held them from before a failover.
		heard time.Time
	)
	_ = n.Log.Follow(ctx, f.tree.last, func(records []eventstore.Record) error {
		if last.Position != "" {
			if time.Since(heard) > lull && !n.stillHolds(ctx, &last) {
				return errStale
			}
			heard = time.Now()
		}
		last = records[len(records)-1]
		if f.unsaved = append(f.unsaved, f.tree.addAll(records)...); len(f.unsaved) < pageSize {
			return nil
		}
		return f.save(ctx, n)
	})
	return f
}

func (n Notary) stillHolds(ctx context.Context, r *eventstore.Record) bool {
	stored, _ := n.Log.ReadStream(ctx, r.Stream, r.Version-1)
	return len(stored) > 0 && stored[0].Hash == r.Hash
}

func (f *followed) save(ctx context.Context, n Notary) error {
	err := tiles{n.DB}.put(ctx, f.unsaved)
	if err == nil {
		f.unsaved = nil
	}
	return err
}

// skip takes a checkpoint's tree ahead to the followed one, if that began there and the stored log ends as it does.
func (f *followed) skip(ctx context.Context, n Notary, c Checkpoint, t tree) tree {
	if f == nil || !bytes.Equal(f.from.Note, c.Note) || f.tree.size == t.size || f.save(ctx, n) != nil {
		return t
	}
	if ahead, err := n.reread(ctx, f.tree.size, f.tree.root()); err == nil {
		return ahead
	}
	return t
}
