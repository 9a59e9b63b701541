package projections

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Trail is what belongs to a workflow, and cannot be found from its own stream.
type Trail struct {
	// Children are its attachments, follow-ups and screenings.
	Children []domain.WorkflowID
	// Incidents are the family's readings of files, exports, refused messages and parked streams.
	Incidents []eventstore.Position
}

// Trail waits until this or another process has brought the views to a position, and returns a family's trail. Its
// incidents end at that position.
func (v *Views) Trail(ctx context.Context, root domain.WorkflowID, through eventstore.Position) (t Trail, err error) {
	tx, err := v.db.Snapshot(ctx)
	if err != nil {
		return t, err
	}
	defer func() { _ = tx.Rollback() }()
	for {
		if stored, err := checkpoint(ctx, tx); err != nil {
			return t, err
		} else if stored >= through {
			break
		}
		_ = tx.Rollback()
		sleep.For(ctx, pace)
		later, err := v.db.Snapshot(ctx)
		if err != nil {
			return t, err
		}
		tx = later
	}
	first, beyond := string(root)+"--", string(root)+familyEnd
	t.Children, err = sqldb.Collect(ctx, tx, sqldb.One[domain.WorkflowID], "SELECT id FROM workflows WHERE id > $1 AND id < $2", first, beyond)
	if err != nil {
		return t, err
	}
	t.Incidents, err = sqldb.Collect(ctx, tx, sqldb.One[eventstore.Position],
		`SELECT position FROM audit WHERE workflow_id >= $1 AND workflow_id < $3 AND (workflow_id = $1 OR workflow_id > $2)
		AND position || '' <= $4 AND decision || '' IN ('READ_FILE', 'EXPORT_EVIDENCE', 'REFUSE', 'PARK')`, string(root), first, beyond, string(through))
	return t, err
}
