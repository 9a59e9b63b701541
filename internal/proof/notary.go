package proof

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// signerID names the signing key's seed in the key store.
const signerID = "checkpoint-signer"

// Notary signs one log. Any number of processes may do so at once.
type Notary struct {
	Log  eventstore.Store
	Keys eventstore.Keys
	// DB is the keys' database.
	DB *sqldb.DB
}

// ErrInconsistent says that nothing was signed, because the log is not the one that was signed before.
var ErrInconsistent = fmt.Errorf("%w: the log does not match its last checkpoint, so nothing more is signed. Run usher audit verify, which names "+
	"the place. If an older log was restored on purpose, run usher audit checkpoint --start-over", domain.ErrCorrupt)

// ErrUnsigned says that the log has no signing key yet.
var ErrUnsigned = errors.New("this log has never been signed: start its server, or run usher audit checkpoint")

// Key returns the public key.
func (n Notary) Key(ctx context.Context) (Key, error) {
	seed, err := n.Keys.Get(ctx, signerID)
	if errors.Is(err, domain.ErrNotFound) {
		return Key{}, ErrUnsigned
	} else if err != nil {
		return Key{}, fmt.Errorf("read the signing key: %w", err)
	}
	s, err := newSigner(seed)
	return s.Key, err
}

// Last returns the last checkpoint as it is stored.
func (n Notary) Last(ctx context.Context) ([]byte, error) {
	last, err := lastRow(ctx, n.DB)
	if err == nil && last.note == nil {
		err = ErrUnsigned
	}
	return last.note, err
}

func (n Notary) signer(ctx context.Context) (signer, error) {
	seed, err := n.Keys.Get(ctx, signerID)
	if errors.Is(err, domain.ErrNotFound) {
		seed, err = n.Keys.Create(ctx, signerID)
	}
	if err != nil {
		return signer{}, fmt.Errorf("read the signing key: %w", err)
	}
	return newSigner(seed)
}

// Signed is a checkpoint that the log has just borne out.
type Signed struct {
	Checkpoint
	Key Key

	tree   tree
	signer signer
}

// Last returns the position of the last record that the checkpoint covers.
func (s Signed) Last() eventstore.Position { return s.tree.last }

// Attest signs any other statement with the checkpoint's key. Its first line must not be the key's name.
func (s Signed) Attest(text string) ([]byte, error) {
	return note.Sign(&note.Note{Text: text}, s.signer)
}

// Sign returns a checkpoint that covers all that the log held at the call, and makes one only if the last does not.
// Its cost follows the number of new records.
func (n Notary) Sign(ctx context.Context) (Signed, error) { return n.sign(ctx, false, nil) }

// StartOver is Sign, except that it signs a log that is inconsistent with its last checkpoint, and says so in the new one.
func (n Notary) StartOver(ctx context.Context) (Signed, error) { return n.sign(ctx, true, nil) }

func (n Notary) sign(ctx context.Context, startOver bool, ahead *followed) (Signed, error) {
	s, err := n.signer(ctx)
	for err == nil {
		var (
			next  Signed
			fresh bool
		)
		if next, fresh, err = n.next(ctx, s, startOver, ahead); err != nil || !fresh {
			return next, err
		}
		if next.Note, err = next.Attest(next.text(s.Name())); err != nil {
			break
		}
		if fresh, err = store(ctx, n.DB, row{next.Number, next.Replaces != "", next.Note}); fresh {
			return next, nil
		} // or else another process has taken that number
	}
	return Signed{}, err
}

// next returns the checkpoint for the log as it is, and whether that has yet to be signed.
func (n Notary) next(ctx context.Context, s signer, startOver bool, ahead *followed) (next Signed, fresh bool, err error) {
	stored, err := lastRow(ctx, n.DB)
	if err != nil {
		return next, false, err
	}
	nothing := Checkpoint{Root: new(tree).root()}
	last, replaces := nothing, "unreadable"
	if stored.note != nil {
		if last, err = s.OpenCheckpoint(stored.note); err != nil || last.Number != stored.number {
			err = ErrInconsistent
		} else {
			replaces = fmt.Sprintf("%d %s", last.Size, last.Root)
		}
	}
	var t tree
	if err == nil {
		t, err = n.extend(ctx, last, ahead)
	}
	next = Signed{Checkpoint: Checkpoint{Number: stored.number + 1, Time: time.Now().UTC().Truncate(time.Second)}, Key: s.Key, signer: s}
	if startOver && errors.Is(err, ErrInconsistent) {
		next.Replaces = replaces
		t, err = n.extend(ctx, nothing, nil)
	}
	next.Size, next.Root, next.tree = t.size, t.root(), t
	if fresh = stored.note == nil || next.Replaces != "" || t.size > last.Size; !fresh {
		next.Checkpoint = last
	}
	return next, fresh, err
}

// extend returns the tree of the whole log, which has the checkpoint's tree as its beginning.
func (n Notary) extend(ctx context.Context, last Checkpoint, ahead *followed) (tree, error) {
	t, err := n.reread(ctx, last.Size, last.Root)
	if err == nil {
		t, err = n.grow(ctx, ahead.skip(ctx, n, last, t), last)
	}
	if errors.Is(err, errStale) || errors.Is(err, eventstore.ErrBadPosition) {
		return n.retile(ctx, last)
	}
	return t, err
}

// reread returns the tree that has a size and a root. It reads the records of that tree's last tile, at least one, which
// shows that the log still goes on from there.
func (n Notary) reread(ctx context.Context, size int64, root tlog.Hash) (tree, error) {
	t, err := tiles{n.DB}.resume(ctx, max(size-1, 0)>>tileHeight)
	if err != nil {
		return t, err
	}
	records, err := n.Log.ReadAll(ctx, t.last, int(size-t.size))
	if t.addAll(records); err == nil && (t.size != size || t.root() != root) {
		err = errStale
	}
	return t, err
}

// retile makes the tiles again. It first reads the log without storing any, since those of a log that has been
// tampered with still help to name the place.
func (n Notary) retile(ctx context.Context, last Checkpoint) (t tree, err error) {
	err = scan(ctx, n.Log, "", func(records []eventstore.Record) error {
		for i := 0; i < len(records) && t.size < last.Size; i++ {
			t.add(&records[i])
		}
		return nil
	})
	if err == nil && t.size == last.Size && t.root() == last.Root {
		if t, err = n.grow(ctx, tree{}, last); !errors.Is(err, errStale) {
			return t, err
		}
	} else if err != nil {
		return t, err
	}
	return t, ErrInconsistent
}

// grow adds the rest of the log to a tree, and stores its tiles. If it has yet to reach the checkpoint, it must pass through it.
func (n Notary) grow(ctx context.Context, t tree, through Checkpoint) (tree, error) {
	err := scan(ctx, n.Log, t.last, func(records []eventstore.Record) error {
		var completed []*tile
		for i := range records {
			if done := t.add(&records[i]); done != nil {
				completed = append(completed, done)
			}
			if t.size == through.Size && t.root() != through.Root {
				return errStale
			}
		}
		return tiles{n.DB}.put(ctx, completed)
	})
	if err == nil && t.size < through.Size {
		err = errStale
	}
	return t, err
}
