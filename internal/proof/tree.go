package proof

import (
	"context"
	"crypto/sha256"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

const (
	tileHeight = 8
	tileSize   = 1 << tileHeight
	pageSize   = 1000
)

// tree is the right edge of an RFC 6962 tree, which is all that is needed to extend it and to give its root.
type tree struct {
	size int64
	// peaks holds the roots of the complete subtrees, largest first.
	peaks []tlog.Hash
	// last is the position of the last leaf's record.
	last eventstore.Position
}

func leaf(record domain.Hash) tlog.Hash { return tlog.RecordHash(record[:]) }

// add returns the tile that the record completes, or nil.
func (t *tree) add(r *eventstore.Record) (completed *tile) {
	hash := leaf(r.Hash)
	for level := 0; ; level++ {
		if level == tileHeight {
			completed = &tile{number: t.size >> tileHeight, last: r.Position}
		}
		if completed != nil {
			completed.hashes = append(completed.hashes, hash[:]...)
		}
		if t.size>>level&1 == 0 {
			break
		}
		top := len(t.peaks) - 1
		hash, t.peaks = tlog.NodeHash(t.peaks[top], hash), t.peaks[:top]
	}
	t.size, t.peaks, t.last = t.size+1, append(t.peaks, hash), r.Position
	return completed
}

// addAll returns the tiles that the records complete.
func (t *tree) addAll(records []eventstore.Record) (completed []*tile) {
	for i := range records {
		if done := t.add(&records[i]); done != nil {
			completed = append(completed, done)
		}
	}
	return completed
}

func (t *tree) root() tlog.Hash {
	if t.size == 0 {
		return sha256.Sum256(nil)
	}
	root := t.peaks[len(t.peaks)-1]
	for _, peak := range slices.Backward(t.peaks[:len(t.peaks)-1]) {
		root = tlog.NodeHash(peak, root)
	}
	return root
}

// scan shows visit every page of records up to the log's end, which never lies inside an append. It reads one page
// ahead.
func scan(ctx context.Context, log eventstore.Store, after eventstore.Position, visit func([]eventstore.Record) error) error {
	type page struct {
		records []eventstore.Record
		err     error
	}
	ctx, cancel := context.WithCancel(ctx)
	pages := make(chan page)
	go func() {
		defer close(pages)
		for {
			records, err := log.ReadAll(ctx, after, pageSize)
			if err == nil {
				err = ctx.Err()
			}
			if pages <- (page{records, err}); err != nil || len(records) < pageSize {
				return
			}
			after = records[len(records)-1].Position
		}
	}()
	var err error
	for p := range pages {
		if err == nil {
			if err = p.err; err == nil {
				err = visit(p.records)
			}
		}
		if err != nil {
			cancel()
		}
	}
	cancel()
	return err
}
