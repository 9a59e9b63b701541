package projections

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// CatchUp brings the views to the log's end. progress may be nil.
func (v *Views) CatchUp(ctx context.Context, progress func(records int)) error {
	for {
		after, err := checkpoint(ctx, v.db.Reader)
		if err != nil {
			return err
		}
		records, err := v.journal.ReadAll(ctx, after, pageSize)
		if err != nil || len(records) == 0 {
			return err
		}
		if err := v.apply(ctx, after, records); errors.Is(err, errRewound) {
			continue
		} else if err != nil {
			return err
		}
		if progress != nil {
			progress(len(records))
		}
		if len(records) < pageSize {
			return nil
		}
	}
}

// Run keeps the views up to date until the context ends.
func (v *Views) Run(ctx context.Context, log *slog.Logger) {
	for ctx.Err() == nil {
		if err := v.follow(ctx); !errors.Is(err, errRewound) && ctx.Err() == nil {
			log.Error("the views cannot be updated, and will try again", "error", err)
			sleep.For(ctx, errorPause)
		}
	}
}

func (v *Views) follow(ctx context.Context) error {
	after, err := checkpoint(ctx, v.db.Reader)
	if err != nil {
		return err
	}
	v.reach(after)
	return v.journal.Follow(ctx, after, func(records []eventstore.Record) error {
		if err := v.apply(ctx, after, records); err != nil {
			return err
		}
		if after = records[len(records)-1].Position; len(records) < pageSize {
			select {
			case <-time.After(pace):
			case <-v.hurry:
			case <-ctx.Done():
			}
		}
		return nil
	})
}

// errRewound says that another process has emptied the views.
var errRewound = errors.New("the views' checkpoint has moved back")

// apply takes the records that follow after, skipping those that another process has applied already.
func (v *Views) apply(ctx context.Context, after eventstore.Position, records []eventstore.Record) error {
	last := &records[len(records)-1]
	for applied := false; !applied; {
		stored, err := checkpoint(ctx, v.db.Reader)
		if err != nil {
			return err
		}
		if stored >= last.Position {
			break
		}
		if stored < after {
			return errRewound
		}
		u := newUpdate(v, len(records))
		for i := range records {
			if records[i].Position > stored {
				if err := u.record(ctx, &records[i]); err != nil {
					return err
				}
			}
		}
		if applied, err = v.db.WriteIf(ctx, moveCheckpoint(stored, last), u.finish()); err != nil {
			return err
		}
	}
	v.reach(last.Position)
	return nil
}

func checkpoint(ctx context.Context, db sqldb.Querier) (eventstore.Position, error) {
	rows, err := sqldb.Collect(ctx, db, sqldb.One[eventstore.Position], "SELECT position FROM view_checkpoint")
	if err != nil || len(rows) != 1 {
		return "", errors.Join(errors.New("read the views' checkpoint"), err)
	}
	return rows[0], nil
}

// moveCheckpoint locks the checkpoint, and does nothing if another process has moved it since it was read.
func moveCheckpoint(from eventstore.Position, last *eventstore.Record) sqldb.Statement {
	return statement("UPDATE view_checkpoint SET position = $1, stream = $2, version = $3, record = $4 WHERE position = $5",
		last.Position, last.Stream, last.Version, last.ID, from)
}
