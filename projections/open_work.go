package projections

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// OpenWork returns the workflows that had not ended and the agents that were alive, at the views' position.
func (v *Views) OpenWork(ctx context.Context) (workflows []domain.WorkflowID, agents []domain.AgentID, at eventstore.Position, err error) {
	tx, err := v.db.Snapshot(ctx)
	if err != nil {
		return nil, nil, "", err
	}
	defer func() { _ = tx.Rollback() }()
	if at, err = checkpoint(ctx, tx); err != nil {
		return nil, nil, "", err
	}
	workflows, err = sqldb.Collect(ctx, tx, sqldb.One[domain.WorkflowID], "SELECT id FROM workflows WHERE status IN ($1, $2, $3)",
		domain.Running, domain.NeedsReview, domain.WaitingForClient)
	if err != nil {
		return nil, nil, "", err
	}
	agents, err = sqldb.Collect(ctx, tx, sqldb.One[domain.AgentID], "SELECT agent_id FROM agents WHERE status <> $1 ORDER BY agent_id", domain.Terminated)
	return workflows, agents, at, err
}

// OpenIn returns the workflows of some families that have not ended. It does not lag.
func (v *Views) OpenIn(ctx context.Context, families []domain.WorkflowID) (open []domain.WorkflowID, err error) {
	if err := v.current(ctx); err != nil {
		return nil, err
	}
	for _, root := range families {
		found, err := sqldb.Read(ctx, v.db, sqldb.One[domain.WorkflowID], "SELECT id FROM workflows WHERE id >= $1 AND id < $2 AND ended_us = 0 ORDER BY id", root, root+familyEnd)
		if err != nil {
			return nil, err
		}
		open = append(open, found...)
	}
	return open, nil
}
