package projections

import (
	"context"
	"time"
)

// Lag returns the age of the oldest record that the views have yet to apply, or zero if there is none.
func (v *Views) Lag(ctx context.Context) (time.Duration, error) {
	applied, err := checkpoint(ctx, v.db.Reader)
	if err != nil {
		return 0, err
	}
	next, err := v.journal.ReadAll(ctx, applied, 1)
	if err != nil || len(next) == 0 {
		return 0, err
	}
	return max(0, time.Since(next[0].Time)), nil
}
