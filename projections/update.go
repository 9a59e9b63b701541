package projections

import (
	"context"
	"database/sql"
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// update applies one batch of records in one transaction. After its first error it does nothing more.
type update struct {
	tx         *sql.Tx
	journal    *eventstore.Journal
	statements map[string]*sql.Stmt
	err        error

	// These change many times in a batch, and are written once at its end.
	loads    map[domain.AgentID]int
	reviewed map[domain.WorkflowID]bool
}

func newUpdate(tx *sql.Tx, journal *eventstore.Journal) *update {
	return &update{
		tx: tx, journal: journal, statements: map[string]*sql.Stmt{},
		loads: map[domain.AgentID]int{}, reviewed: map[domain.WorkflowID]bool{},
	}
}

func (u *update) exec(ctx context.Context, query string, args ...any) {
	if u.err == nil && u.statements[query] == nil {
		u.statements[query], u.err = u.tx.PrepareContext(ctx, query) // closed with the transaction
	}
	if u.err == nil {
		// The transaction already ends with the context, and watching it again costs a goroutine a statement.
		_, u.err = u.statements[query].ExecContext(context.WithoutCancel(ctx), args...)
	}
}

func (u *update) record(ctx context.Context, r *eventstore.Record) {
	if u.err != nil {
		return
	}
	event, err := r.Event()
	if err == nil && showsSealed(r, event) {
		var opened domain.Recorded
		opened, err = u.journal.Decode(ctx, r)
		event = opened.Event
	}
	if corrupt, ok := errors.AsType[*eventstore.CorruptError](err); ok {
		u.unreadable(ctx, r, corrupt)
		return
	} else if err != nil {
		u.err = err
		return
	}
	u.workflow(ctx, r, event)
	u.review(ctx, r, event)
	u.client(ctx, r, event)
	u.agent(ctx, r, event)
	u.trouble(ctx, r, event)
	if entry, audited := auditEntry(r, event); audited {
		u.audit(ctx, entry)
	}
}

// showsSealed reports whether any view shows something from the event's sealed part. The others stay unopened.
func showsSealed(r *eventstore.Record, event domain.Event) bool {
	switch e := event.(type) {
	case domain.WorkflowStarted:
		return e.Client != ""
	case domain.TaskCompleted:
		return taskOf(r).Step() == intakeStep
	case domain.TaskDecided, domain.CancellationRequested:
		return true
	}
	return false
}

func (u *update) flush(ctx context.Context) {
	for agent, change := range u.loads {
		if change != 0 {
			u.exec(ctx, "UPDATE agents SET current_load = current_load + $1 WHERE agent_id = $2", change, agent)
		}
	}
	for id := range u.reviewed {
		u.restate(ctx, id)
	}
}

// taskOf returns the task whose stream holds the record, or "".
func taskOf(r *eventstore.Record) domain.TaskID {
	if kind, id := r.Stream.Split(); kind == domain.KindTask {
		return domain.TaskID(id)
	}
	return ""
}
