package projections

import (
	"context"
	"database/sql"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// tables leaves out the vectors, which go with their interactions.
var tables = []string{
	"workflows", "reviews", "clients", "client_keys", "interactions", "agents", "audit", "audit_words", "audit_clock", "dead_letters", "parked",
	"erasures", "kpi_tasks", "kpi_workflows",
}

func (v *Views) empty(ctx context.Context) error {
	return v.db.WriteLong(ctx, func(tx *sql.Tx) error {
		// The checkpoint goes first, because its lock keeps other processes' batches out.
		_, err := tx.ExecContext(ctx, "UPDATE view_checkpoint SET position = '', stream = '', version = 0, record = ''")
		for i := 0; err == nil && i < len(tables); i++ {
			_, err = tx.ExecContext(ctx, "DELETE FROM "+tables[i])
		}
		return err
	})
}

// Rebuild empties the views and builds them again, telling progress how many records each page held. A server may
// be running meanwhile, and its lists are incomplete until the rebuild ends.
func (v *Views) Rebuild(ctx context.Context, progress func(records int)) error {
	if err := v.empty(ctx); err != nil {
		return fmt.Errorf("empty the views: %w", err)
	}
	if err := v.sprint(ctx, progress); err != nil {
		return err
	}
	return v.CatchUp(ctx, progress)
}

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
			u := newUpdate(v, len(records))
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
