package projections

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// update turns one batch of records into statements. They are gathered before their transaction begins, so that it
// never waits for a key.
type update struct {
	journal *eventstore.Journal
	starts  *observe.Starts
	dialect
	statements []sqldb.Statement

	entries []AuditEntry
	// These change many times in a batch, and are written once at its end.
	loads    map[domain.AgentID]int
	reviewed map[domain.WorkflowID]bool
	tally    tally
}

func newUpdate(v *Views, records int) *update {
	return &update{
		entries: make([]AuditEntry, 0, records),
		journal: v.journal, starts: &v.starts, dialect: v.dialect, loads: map[domain.AgentID]int{}, reviewed: map[domain.WorkflowID]bool{},
		tally: tally{tasks: map[taskCell]*taskCounts{}, workflows: map[workflowCell]sum{}},
	}
}

func (u *update) exec(query string, args ...any) {
	u.statements = append(u.statements, statement(query, args...))
}

// indexable cuts an id down to what PostgreSQL can index. Only a damaged record's is that long.
func indexable[T ~string](id T) T {
	const maxBytes = 800
	return id[:min(len(id), maxBytes)]
}

func (u *update) record(ctx context.Context, r *eventstore.Record) error {
	event, err := r.Event()
	clear := event
	var client domain.ClientID
	if err == nil {
		client, err = u.clientOf(ctx, r, event)
	}
	unsealed := err == nil && showsSealed(event, client)
	if unsealed {
		var opened domain.Recorded
		opened, err = u.journal.Decode(ctx, r)
		event = opened.Event
	}
	if corrupt, ok := errors.AsType[*eventstore.CorruptError](err); ok {
		u.unreadable(r, corrupt)
		return nil
	} else if err != nil {
		return err
	}
	u.workflow(r, event)
	u.review(r, event)
	u.agent(r, event)
	u.deadLetter(r, event)
	if e, parked := event.(domain.StreamParked); parked {
		u.park(r, e)
	}
	if err := u.measure(ctx, r, event); err != nil {
		return err
	}
	if entry, audited := auditEntry(r, event); audited {
		u.audit(entry)
		if unsealed {
			u.worded(r, entry, clear)
		}
	}
	u.erasure(r, event)
	if client == "" {
		return nil
	}
	return u.client(ctx, client, r, event)
}

// showsSealed reports whether any view shows something from the event's sealed part. The others stay unopened.
func showsSealed(event domain.Event, client domain.ClientID) bool {
	switch e := event.(type) {
	case domain.WorkflowStarted:
		return client != "" || e.Playbook == document.Name
	case domain.TaskCompleted, domain.ClientNoted:
		return client != ""
	case domain.TaskDecided, domain.TaskEndorsed, domain.CancellationRequested, domain.WorkflowAmended, domain.ErasureRequested, domain.HoldPlaced, domain.HoldReleased:
		return true
	}
	return false
}

// finish returns the statements of the whole batch.
func (u *update) finish() []sqldb.Statement {
	for agent, change := range u.loads {
		if change != 0 {
			u.exec("UPDATE agents SET current_load = current_load + $1 WHERE agent_id = $2", change, agent)
		}
	}
	for id := range u.reviewed {
		u.restate(id)
	}
	u.writeAudit()
	u.writeTally()
	return u.statements
}
