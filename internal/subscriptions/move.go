package subscriptions

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// fitToLog brings back to the log's end any subscription that is past it, as after a restore, when the keys' database
// is the later of the two. It would otherwise miss the new events that take those positions.
func (s *Service) fitToLog(ctx context.Context) error {
	// The rows are read first, so that a leader which is delivering now cannot seem to be ahead.
	rows, err := sqldb.Read(ctx, s.cfg.DB, scanRow, selectRows)
	if err != nil || len(rows) == 0 {
		return err
	}
	head, err := s.cfg.Journal.Head(ctx)
	for i := 0; err == nil && i < len(rows); i++ {
		if r := rows[i]; r.progress.Read > string(head) {
			s.cfg.Log.Warn("a subscriber may have been sent events that the log no longer has, and goes on from the log's end", "subscription", r.id)
			r.progress.move(func(position string) string { return min(position, string(head)) })
			err = s.save(ctx, r, asJSON(r.progress))
		}
	}
	return err
}

// Copy carries the subscriptions over to a finished copy of their log, each at the event that it had reached. It can
// be run again, and the two databases may be the same.
func Copy(ctx context.Context, from, to *sqldb.DB, source, target eventstore.Store) error {
	rows, err := sqldb.Read(ctx, from, scanRow, selectRows)
	if err != nil {
		return fmt.Errorf("read the subscriptions: %w", err)
	}
	// A position that the source lacks stays as it is: it is the beginning, or an earlier run has moved it.
	moved := map[string]string{}
	for _, r := range rows {
		r.progress.move(func(position string) string { moved[position] = position; return position })
	}
	if len(rows) > 0 {
		err = translate(ctx, source, target, moved)
	}
	if err == nil {
		err = to.Write(ctx, func(tx *sql.Tx) error {
			for _, r := range rows {
				r.progress.move(func(position string) string { return moved[position] })
				if _, err := tx.ExecContext(ctx, `INSERT INTO subscriptions VALUES ($1, $2, $3, $4)
					ON CONFLICT (id) DO UPDATE SET generation = excluded.generation, progress = excluded.progress`,
					r.id, asJSON(r.terms), r.generation+1, asJSON(r.progress)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("copy the subscriptions: %w", err)
	}
	return nil
}

// translate reads both logs side by side, and gives each of the source's positions in the map the target's. One that
// the target has yet to reach gets the target's end.
func translate(ctx context.Context, source, target eventstore.Store, positions map[string]string) error {
	const pageSize = 1000
	for inSource, inTarget := eventstore.Position(""), eventstore.Position(""); ; {
		originals, err := source.ReadAll(ctx, inSource, pageSize)
		if err != nil || len(originals) == 0 {
			return err
		}
		copies, err := target.ReadAll(ctx, inTarget, len(originals))
		if err != nil {
			return err
		}
		for i := range originals {
			if inSource = originals[i].Position; i < len(copies) {
				if inTarget = copies[i].Position; copies[i].ID != originals[i].ID {
					return errors.New("the target is not a copy of the log")
				}
			}
			if _, wanted := positions[string(inSource)]; wanted {
				positions[string(inSource)] = string(inTarget)
			}
		}
	}
}
