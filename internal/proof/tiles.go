package proof

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// tile stands for tileSize records. Stored tiles are hints: nothing is signed or proved from them until they have
// given the root of a signed checkpoint.
type tile struct {
	number int64
	last   eventstore.Position
	// hashes holds the tile's root, and then that of each larger subtree that ends with it.
	hashes []byte
}

// errStale says that the tiles and the log do not give a checkpoint's root. Either may be at fault.
var errStale = errors.New("the tree does not match the checkpoint")

type tiles struct{ db *sqldb.DB }

func (ts tiles) get(ctx context.Context, number int64) (tile, error) {
	found, err := sqldb.Read(ctx, ts.db, func(rows *sql.Rows, t *tile) error { return rows.Scan(&t.number, &t.last, &t.hashes) },
		"SELECT tile, last_position, hashes FROM tiles WHERE tile = $1", number)
	if err != nil {
		return tile{}, fmt.Errorf("read the tree: %w", err)
	}
	if len(found) == 0 || len(found[0].hashes) != (bits.TrailingZeros64(uint64(number+1))+1)*tlog.HashSize {
		return tile{}, errStale
	}
	return found[0], nil
}

func (ts tiles) put(ctx context.Context, list []*tile) error {
	if len(list) == 0 {
		return nil
	}
	return ts.db.Write(ctx, func(tx *sql.Tx) error {
		for _, t := range list {
			if _, err := tx.ExecContext(ctx, "INSERT INTO tiles VALUES ($1, $2, $3) ON CONFLICT (tile) DO UPDATE SET last_position = $2, hashes = $3",
				t.number, string(t.last), t.hashes); err != nil {
				return fmt.Errorf("store the tree: %w", err)
			}
		}
		return nil
	})
}

// node returns the root of the nth subtree of a level at or above the tiles'.
func (ts tiles) node(ctx context.Context, level int, n int64) (tlog.Hash, error) {
	above := level - tileHeight
	t, err := ts.get(ctx, (n+1)<<above-1)
	if err != nil {
		return tlog.Hash{}, err
	}
	return tlog.Hash(t.hashes[above*tlog.HashSize:]), nil
}

// before returns the position after which a tile begins.
func (ts tiles) before(ctx context.Context, number int64) (eventstore.Position, error) {
	if number == 0 {
		return "", nil
	}
	t, err := ts.get(ctx, number-1)
	return t.last, err
}

// resume returns the tree as it stood before a tile.
func (ts tiles) resume(ctx context.Context, number int64) (t tree, err error) {
	t.size = number << tileHeight
	for above := bits.Len64(uint64(number)) - 1; above >= 0; above-- {
		if number>>above&1 == 1 {
			peak, err := ts.node(ctx, tileHeight+above, number>>above-1)
			if err != nil {
				return t, err
			}
			t.peaks = append(t.peaks, peak)
		}
	}
	t.last, err = ts.before(ctx, number)
	return t, err
}

// holding returns the tile of a position, in a tree of so many whole tiles.
func (ts tiles) holding(ctx context.Context, position eventstore.Position, whole int64) (int64, error) {
	found, err := sqldb.Read(ctx, ts.db, sqldb.One[int64],
		"SELECT tile FROM tiles WHERE last_position >= $1 AND tile + 0 < $2 ORDER BY last_position LIMIT 1", string(position), whole)
	if err != nil || len(found) == 0 {
		return whole, err
	}
	return found[0], nil
}
