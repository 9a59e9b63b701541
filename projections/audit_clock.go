package projections

import (
	"context"
	"database/sql"
	"time"

	"github.com/usher-onboarding/usher/internal/sqldb"
)

// The table audit_clock turns a span of time into a span of positions, at two statements a batch where an index on
// time would cost every row. Times only roughly follow positions, since replicas' clocks differ and can be set back,
// so each tick holds two bounds that are true whatever the clocks did:
//
//   - no entry before its position reached is of that tick or a later one;
//   - no entry from its position settled onwards is of an earlier tick. It is empty while there is no such position.
const tickMicros = 10_000_000

// markClock notes an entry that is the first of its batch, or of another tick than the entry before it.
func (u *update) markClock(e AuditEntry) {
	tick := e.Time.UnixMicro() / tickMicros
	if n := len(u.entries); n > 0 && u.entries[n-1].Time.UnixMicro()/tickMicros == tick {
		return
	}
	u.exec("UPDATE audit_clock SET settled = '' WHERE tick > $1 AND settled <> ''", tick)
	u.exec(`INSERT INTO audit_clock VALUES ($1, coalesce((SELECT reached FROM audit_clock WHERE tick > $1 ORDER BY tick LIMIT 1), $2), $2)
		ON CONFLICT (tick) DO UPDATE SET settled = excluded.settled WHERE audit_clock.settled = ''`, tick, e.Position)
}

// span is the positions from first to just before end. An empty bound is open.
type span struct {
	first, end string
	none       bool
}

// auditSpan returns positions outside which no entry is of the given times. A zero time is no bound.
func (v *Views) auditSpan(ctx context.Context, from, to time.Time) (s span, err error) {
	if from.IsZero() && to.IsZero() {
		return s, nil
	}
	bounds, err := sqldb.Read(ctx, v.db, func(rows *sql.Rows, s *span) error { return rows.Scan(&s.first, &s.end) }, `SELECT
		coalesce((SELECT reached FROM audit_clock WHERE tick >= $1 ORDER BY tick LIMIT 1), ''),
		coalesce((SELECT settled FROM audit_clock WHERE tick > $2 AND settled <> '' ORDER BY tick LIMIT 1), '')`,
		from.UnixMicro()/tickMicros, to.UnixMicro()/tickMicros)
	if err != nil {
		return s, err
	}
	if !from.IsZero() {
		s.first, s.none = bounds[0].first, bounds[0].first == ""
	}
	if !to.IsZero() {
		s.end = bounds[0].end
	}
	return s, nil
}
