package commands

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// remember keeps a committed case, and wakes the workflow that waits for its end.
func (l *loop) remember(c domain.Case) {
	l.memory.put(c)
	if parent, waits := l.awaited[c.Workflow.ID]; waits && c.Workflow.Ended != "" {
		delete(l.awaited, c.Workflow.ID)
		l.dirty.add(parent)
	}
}

// gatherDocuments completes a workflow's documents step, if it has one open and every attachment has been read.
func (b *batch) gatherDocuments(ctx context.Context, c *change) (bool, error) {
	task := c.Gathering()
	if task == "" {
		return false, nil
	}
	ids := onboarding.AttachmentsOf(c.Snapshot(task))
	for _, id := range ids {
		if _, open := b.memory.get(id); open {
			b.awaited[id] = c.Workflow.ID
			return false, nil
		}
	}
	attachments := make([]domain.Case, len(ids))
	for i, id := range ids {
		var err error
		attachments[i], err = b.journal.Case(ctx, id)
		if parked := is[*eventstore.CorruptError](err) || errors.Is(err, domain.ErrNotFound); err != nil && !parked {
			return false, err
		} else if parked || attachments[i].Workflow.Ended == "" { // the stage's deadline bounds the wait
			b.awaited[id] = c.Workflow.ID
			return false, nil
		}
	}
	result, err := onboarding.Gather(c.Case, attachments)
	if err != nil {
		return false, err
	}
	return true, c.decide(ctx, actorOrchestrator, task, result)
}
