package proof

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Verification says what a log is checked against.
type Verification struct {
	// Key defaults to the one in the key store.
	Key    *Key
	Copies []Copy
	// Table is the log's own database, if that is a SQL one.
	Table *sqldb.DB
	// Progress, if set, hears how many events have been checked, and how many the last checkpoint covers.
	Progress func(done, signed int64)
}

// Verdict is what a check of the log has found.
type Verdict struct {
	OK     bool   `json:"ok"`
	Key    string `json:"key,omitempty"`
	Events int64  `json:"events"`
	// Signed counts the events that a checkpoint vouches for. The rest have only their chains.
	Signed int64 `json:"signed_events"`
	// Checkpoints and Copies count those that the log agrees with, and SignedAt is the time of the last.
	Checkpoints int       `json:"checkpoints"`
	Copies      int       `json:"copies"`
	SignedAt    time.Time `json:"signed_at,omitzero"`
	// StartedOver is the latest checkpoint with which an operator gave up those before it.
	StartedOver *Checkpoint `json:"started_over,omitempty"`
	Findings
}

// Verify reads the whole log once, in memory that does not grow with it, and writes nothing.
func (n Notary) Verify(ctx context.Context, opts Verification) (Verdict, error) {
	return n.verify(ctx, opts, generation)
}

func (n Notary) verify(ctx context.Context, opts Verification, generation int) (Verdict, error) {
	v := &verifier{Notary: n}
	// The checkpoints are fixed before the log is read, so a running server signs nothing that the scan could miss.
	signed, err := v.open(ctx, opts)
	if err == nil {
		err = v.settle(ctx)
	}
	if err != nil {
		return Verdict{}, err
	}
	streams, rows := chains{log: n.Log, generation: generation}, numbering{table: opts.Table}
	err = scan(ctx, n.Log, "", func(records []eventstore.Record) error {
		for i := range records {
			rows.see(v.tree.size+1, records[i].Position)
			err := v.AddCorrupt(streams.check(ctx, &records[i]))
			if completed := v.tree.add(&records[i]); completed != nil && err == nil {
				err = v.compare(ctx, completed)
			}
			if err = errors.Join(err, v.settle(ctx)); err != nil {
				return err
			}
		}
		if opts.Progress != nil {
			opts.Progress(v.tree.size, signed)
		}
		return nil
	})
	if err == nil {
		err = v.finish(ctx)
	}
	if err == nil {
		err = rows.finish(ctx, &v.Findings)
	}
	v.Events, v.OK = v.tree.size, err == nil && v.Count == 0
	return v.Verdict, err
}

type verifier struct {
	Notary
	Verdict
	key  Key
	tree tree
	// stored and copies hold the checkpoints that the scan has yet to reach. The stored ones come a page at a time, from
	// the number after read to the number last.
	stored, copies []claim
	read, last     int64
	// storedFailed and copyFailed keep quiet the checkpoints after the first that fails, which all fail with it.
	storedFailed, copyFailed bool
	// agreed is the tree at the last checkpoint that held. tiled is the tree at the last tile that equals the stored one,
	// and differs that at the first tile that does not.
	agreed, tiled, differs mark
}

// mark is a place in the log.
type mark struct {
	size     int64
	position eventstore.Position
}

func (v *verifier) here() mark { return mark{v.tree.size, v.tree.last} }

// open returns the number of events that the last checkpoint covers.
func (v *verifier) open(ctx context.Context, opts Verification) (signed int64, err error) {
	last, err := lastRow(ctx, v.DB)
	if err != nil {
		return 0, err
	}
	if last.note == nil {
		v.Add(Finding{Code: "no_checkpoint", Message: "the log has no checkpoint: either all have been deleted, or no server has signed it yet"})
	}
	if opts.Key != nil {
		v.key = *opts.Key
	} else if v.key, err = v.Notary.Key(ctx); errors.Is(err, ErrUnsigned) {
		if last.note != nil || len(opts.Copies) > 0 {
			v.Add(Finding{Code: "missing_key", Message: "the signing key is missing from the key store, so no checkpoint can be checked: give the public key with --key"})
		}
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	v.Verdict.Key, v.last = v.key.String(), last.number
	for _, kept := range opts.Copies {
		if c, good := v.claim("the checkpoint in "+kept.Path, kept.Note); good {
			v.copies = append(v.copies, c)
		}
	}
	sortClaims(v.copies)
	restart, err := lastRowWhere(ctx, v.DB, "WHERE restart = 1")
	if c, unsigned := v.key.OpenCheckpoint(restart.note); unsigned == nil && c.Replaces != "" && c.Number == restart.number && c.Number <= v.last {
		v.StartedOver, v.read = &c, c.Number-1
	}
	latest, _ := v.key.OpenCheckpoint(last.note) // the scan comes to it, and reports it
	return latest.Size, err
}

func (v *verifier) claim(name string, signed []byte) (claim, bool) {
	c, err := v.key.OpenCheckpoint(signed)
	if err != nil {
		v.Add(Finding{Code: "bad_signature", Message: name + " " + err.Error()})
	}
	c.Note = nil
	return claim{c, name}, err == nil
}

// refill reads on until there is a stored checkpoint to wait for, or none is left.
func (v *verifier) refill(ctx context.Context) error {
	for len(v.stored) == 0 && v.read < v.last {
		rows, err := rowsAfter(ctx, v.DB, v.read, v.last)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return errors.New("the checkpoints were deleted while they were being read")
		}
		for _, r := range rows {
			name := fmt.Sprintf("checkpoint %d", r.number)
			if r.number != v.read+1 {
				v.Add(Finding{Code: "missing_checkpoint", Message: fmt.Sprintf("the checkpoints numbered from %d to %d have been deleted", v.read+1, r.number-1)})
			}
			if c, good := v.claim(name, r.note); good && c.Number == r.number {
				v.stored = append(v.stored, c)
			} else if good {
				v.Add(Finding{Code: "missing_checkpoint", Message: fmt.Sprintf("%s has been replaced with a copy of checkpoint %d", name, c.Number)})
			}
			v.read = r.number
		}
	}
	return nil
}

// settle judges the checkpoints that the scan has reached.
func (v *verifier) settle(ctx context.Context) error {
	for {
		if err := v.refill(ctx); err != nil {
			return err
		}
		switch {
		case len(v.stored) > 0 && v.stored[0].Size <= v.tree.size:
			v.judge(v.stored[0], &v.Checkpoints, &v.storedFailed)
			v.stored = v.stored[1:]
		case len(v.copies) > 0 && v.copies[0].Size <= v.tree.size:
			v.judge(v.copies[0], &v.Copies, &v.copyFailed)
			v.copies = v.copies[1:]
		default:
			return nil
		}
	}
}

func (v *verifier) judge(c claim, agreed *int, failed *bool) {
	if c.Size == v.tree.size && c.Root == v.tree.root() {
		*agreed++
		v.agreed, v.Signed, v.SignedAt = v.here(), c.Size, c.Time
		return
	}
	if *failed {
		return
	}
	*failed = true
	if failed == &v.copyFailed {
		// Whoever rewrote the log may have signed it again, so the stored checkpoints and tiles say nothing of the place.
		v.Add(Finding{Code: "root_mismatch", First: 1, Last: c.Size, Message: fmt.Sprintf(
			"the log's first %d events are not those that %s signed at %s: they have been changed or rewritten since", c.Size, c.name, c.Time.Format(time.RFC3339))})
		return
	}
	v.mismatch(c)
}

// mismatch narrows the place down with the last checkpoint that held, and with the stored tiles.
func (v *verifier) mismatch(c claim) {
	from, to := v.agreed, v.here()
	if v.tiled.size > from.size && v.tiled.size < to.size {
		from = v.tiled
	}
	if v.differs.size > from.size {
		to = v.differs
	}
	v.Add(Finding{Code: "root_mismatch", First: from.size + 1, Last: to.size, Message: fmt.Sprintf(
		"the log is not the one that %s signed at %s: an event was changed, removed, moved or inserted among events %d to %d (up to position %s)",
		c.name, c.Time.Format(time.RFC3339), from.size+1, to.size, to.position)})
}

func (v *verifier) compare(ctx context.Context, computed *tile) error {
	if v.differs.size > v.agreed.size {
		return nil
	}
	stored, err := tiles{v.DB}.get(ctx, computed.number)
	switch {
	case errors.Is(err, errStale):
		return nil
	case err != nil:
	case bytes.Equal(stored.hashes, computed.hashes):
		v.tiled = v.here()
	default:
		v.differs = v.here()
	}
	return err
}

// finish reports the checkpoints that lie beyond the log's end, by the largest of each kind.
func (v *verifier) finish(ctx context.Context) error {
	var beyond []claim
	for len(v.stored) > 0 {
		if !v.storedFailed && v.differs.size > v.agreed.size {
			v.storedFailed = true
			v.mismatch(v.stored[0])
		}
		beyond, v.stored = v.stored[len(v.stored)-1:], nil
		if err := v.refill(ctx); err != nil {
			return err
		}
	}
	for _, c := range append(beyond, v.copies[max(len(v.copies)-1, 0):]...) {
		v.Add(Finding{Code: "log_too_short", First: min(max(v.agreed.size, v.tiled.size), v.tree.size) + 1, Last: c.Size, Message: fmt.Sprintf(
			"the log has %d events, and %s signed %d at %s: it has been cut, or events have been removed", v.tree.size, c.name, c.Size, c.Time.Format(time.RFC3339))})
	}
	return nil
}
