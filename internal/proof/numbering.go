package proof

import (
	"context"
	"fmt"
	"strconv"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// numbering checks what holds only for a log in a SQL table: its rows are numbered from 1, with none left out.
type numbering struct {
	table *sqldb.DB
	// gap is the first event that does not stand in the row of its own number.
	gap int64
}

// see takes the position of the nth event, counted from 1.
func (u *numbering) see(n int64, position eventstore.Position) {
	if u.table != nil && u.gap == 0 {
		if row, _ := strconv.ParseInt(string(position), 10, 64); row != n {
			u.gap = n
		}
	}
}

// finish looks for rows before the first. No reading of the whole log meets them, and yet their streams would.
func (u *numbering) finish(ctx context.Context, found *Findings) error {
	if u.table == nil {
		return nil
	}
	if u.gap > 0 && found.Count == 0 { // any other finding has said more
		found.Add(Finding{Code: "missing_record", First: u.gap, Last: u.gap, Message: fmt.Sprintf(
			"the log has no row %d, and has later ones: an event has been removed or moved", u.gap)})
	}
	hidden, err := sqldb.Read(ctx, u.table, sqldb.One[int64], "SELECT position FROM events WHERE position < 1 ORDER BY position LIMIT $1", maxFindings)
	for _, row := range hidden {
		found.Add(Finding{Code: "hidden_record", Message: fmt.Sprintf("an event has been put in row %d, before the log's beginning, where no checkpoint covers it", row)})
	}
	return err
}
