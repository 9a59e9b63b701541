package proof

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/usher-onboarding/usher/eventstore"
)

// Included is a record with the proof that a checkpoint covers it.
type Included struct {
	eventstore.Record
	// Index counts the records before it in the log.
	Index int64
	Proof tlog.RecordProof
}

// In reports whether the proof leads from the record's hash to the checkpoint's root.
func (r *Included) In(c Checkpoint) bool {
	return tlog.CheckRecord(r.Proof, c.Size, c.Root, r.Index, leaf(r.Hash)) == nil
}

// Prove returns the records at some positions up to s.Last(), in the order of the log. It reads one tile of the log for each.
func (n Notary) Prove(ctx context.Context, s Signed, positions []eventstore.Position) ([]Included, error) {
	positions = slices.Compact(slices.Sorted(slices.Values(positions)))
	proved, err := n.prove(ctx, s.Checkpoint, positions)
	if errors.Is(err, errStale) || errors.Is(err, eventstore.ErrBadPosition) {
		if _, err = n.retile(ctx, s.Checkpoint); err == nil {
			proved, err = n.prove(ctx, s.Checkpoint, positions)
		}
	}
	return proved, err
}

func (n Notary) prove(ctx context.Context, c Checkpoint, positions []eventstore.Position) (proved []Included, err error) {
	p := prover{log: n.Log, tiles: tiles{n.DB}, size: c.Size, leaves: map[int64][]tlog.Hash{}, nodes: map[int64]tlog.Hash{}}
	var (
		number  int64
		records []eventstore.Record
	)
	for _, position := range positions {
		if len(records) == 0 || position > records[len(records)-1].Position {
			if number, err = p.tiles.holding(ctx, position, c.Size>>tileHeight); err == nil {
				records, err = p.read(ctx, number)
			}
			if err != nil {
				return nil, err
			}
		}
		i := slices.IndexFunc(records, func(r eventstore.Record) bool { return r.Position == position })
		if i < 0 {
			return nil, errStale
		}
		r := Included{Record: records[i], Index: number<<tileHeight + int64(i)}
		r.Proof, err = tlog.ProveRecord(c.Size, r.Index, tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) { return p.hashes(ctx, indexes) }))
		if err != nil {
			return nil, err
		}
		if !r.In(c) {
			return nil, errStale
		}
		proved = append(proved, r)
	}
	return proved, nil
}

// prover finds the nodes of one tree: those above the tiles in their rows, and those within from the log.
type prover struct {
	log    eventstore.Store
	tiles  tiles
	size   int64
	leaves map[int64][]tlog.Hash
	nodes  map[int64]tlog.Hash
}

func (p *prover) read(ctx context.Context, number int64) ([]eventstore.Record, error) {
	after, err := p.tiles.before(ctx, number)
	if err != nil {
		return nil, err
	}
	want := int(min(tileSize, p.size-number<<tileHeight))
	records, err := p.log.ReadAll(ctx, after, want)
	if err != nil {
		return nil, err
	}
	if len(records) < want {
		return nil, errStale
	}
	p.leaves[number] = make([]tlog.Hash, want)
	for i := range records {
		p.leaves[number][i] = leaf(records[i].Hash)
	}
	return records, nil
}

func (p *prover) hashes(ctx context.Context, indexes []int64) (hashes []tlog.Hash, err error) {
	for _, index := range indexes {
		hash, known := p.nodes[index]
		if !known {
			if hash, err = p.node(ctx, index); err != nil {
				return nil, err
			}
			p.nodes[index] = hash
		}
		hashes = append(hashes, hash)
	}
	return hashes, nil
}

func (p *prover) node(ctx context.Context, index int64) (tlog.Hash, error) {
	level, n := tlog.SplitStoredHashIndex(index)
	if level >= tileHeight {
		return p.tiles.node(ctx, level, n)
	}
	number, first := n<<level/tileSize, n<<level%tileSize
	if p.leaves[number] == nil {
		if _, err := p.read(ctx, number); err != nil {
			return tlog.Hash{}, err
		}
	}
	return subtree(p.leaves[number][first : first+1<<level]), nil
}

// subtree takes a number of leaves that is a power of two.
func subtree(leaves []tlog.Hash) tlog.Hash {
	if len(leaves) == 1 {
		return leaves[0]
	}
	return tlog.NodeHash(subtree(leaves[:len(leaves)/2]), subtree(leaves[len(leaves)/2:]))
}
