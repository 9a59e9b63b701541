package projections

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// sprint applies the log's full pages to empty views, preparing each while the one before is written. It gives way as
// soon as another process applies one.
func (v *Views) sprint(ctx context.Context, progress func(records int)) error {
	type batch struct {
		move       sqldb.Statement
		statements []sqldb.Statement
	}
	batches, overtaken := make(chan batch), make(chan struct{})
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		defer close(batches)
		for after := eventstore.Position(""); ; {
			records, err := v.journal.ReadAll(ctx, after, pageSize)
			if err != nil || len(records) < pageSize {
				return err
			}
			u := newUpdate(v)
			for i := range records {
				if err := u.record(ctx, &records[i]); err != nil {
					return err
				}
			}
			last := &records[len(records)-1]
			select {
			case batches <- batch{moveCheckpoint(after, last), u.finish()}:
				after = last.Position
			case <-overtaken:
				return nil
			}
		}
	})
	g.Go(func() error {
		defer close(overtaken)
		for b := range batches {
			if applied, err := v.db.WriteIf(ctx, b.move, b.statements); !applied {
				return err
			}
			if progress != nil {
				progress(pageSize)
			}
		}
		return nil
	})
	return g.Wait()
}

// moveCheckpoint locks the checkpoint, and does nothing if another process has moved it since it was read.
func moveCheckpoint(from eventstore.Position, last *eventstore.Record) sqldb.Statement {
	return statement("UPDATE view_checkpoint SET position = $1, stream = $2, version = $3, record = $4 WHERE position = $5",
		last.Position, last.Stream, last.Version, last.ID, from)
}
