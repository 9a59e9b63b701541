package projections

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// AuditFilter narrows the audit log. An entry must meet every field that is set.
type AuditFilter struct {
	// Onboarding is any workflow's id. Family adds the workflows that share its root: attached files, follow-ups and screenings.
	Onboarding domain.WorkflowID
	Family     bool
	Task       domain.TaskID
	Agent      domain.AgentID
	// Person is the name of a token or of someone signed in, as AuditEntry.Actor has it.
	Person string
	// Decision is taken in either case.
	Decision string
	// From is the first moment that counts, and To the first that does not.
	From, To    time.Time
	NewestFirst bool
}

// routine decisions are most of the log, so a plain scan soon fills a page with any of them.
var routine = []string{"DISPATCH", "REQUEST", "ACCEPT"}

// The conditions of the partial indexes. A database uses such an index only for a query that repeats its condition.
const (
	byPerson   = "actor <> 'orchestrator' AND actor <> agent_id"
	byAgent    = "agent_id <> ''"
	byDecision = "decision NOT IN ('DISPATCH', 'REQUEST', 'ACCEPT')"
)

// Audit lists decisions in the order of the log, or in the reverse.
func (v *Views) Audit(ctx context.Context, f AuditFilter, p Paging) (Page[AuditEntry], error) {
	v.settle(ctx)
	return v.auditPage(ctx, f, p)
}

func (v *Views) auditPage(ctx context.Context, f AuditFilter, p Paging) (Page[AuditEntry], error) {
	var entries []AuditEntry
	within, err := v.auditSpan(ctx, f.From, f.To)
	if err == nil && !within.none {
		query, w := f.query(v.dialect, within, sqldb.Text(p.After), p.limit()+1)
		entries, err = read(ctx, v, scanAudit, query, w)
	}
	return trim(entries, p, func(e AuditEntry) string { return e.Position }), err
}

func scanAudit(rows *sql.Rows, e *AuditEntry) error {
	err := rows.Scan(&e.Position, (*micros)(&e.Time), &e.Decision, &e.OnboardingID, &e.TaskID, &e.AgentID, &e.Actor, &e.Reason)
	e.Reason = cmp.Or(e.Reason, "erased") // every decision is recorded with a reason
	return err
}

// query leaves the database one sensible index, since SQLite has no statistics and PostgreSQL keeps its plans.
func (f AuditFilter) query(d dialect, within span, after string, limit int) (string, *where) {
	w := &where{}
	decision, unindexed, indexAlone := strings.ToUpper(f.Decision), "", false
	switch {
	case f.Onboarding != "" || f.Task != "":
		unindexed = " || ''" // one family has few entries, so they are sifted and sorted with no other index
	case f.Person != "" && f.Person != "orchestrator":
		w.and(byPerson)
		indexAlone = true
	case f.Agent != "":
		w.and(byAgent)
		indexAlone = true
	case decision != "" && !slices.Contains(routine, decision):
		w.and(byDecision)
	}
	if root := string(f.Onboarding.Root()); f.Family && root != "" {
		w.given("workflow_id >= %s", root)
		w.given("workflow_id < %s", root+familyEnd)
	} else {
		w.given("workflow_id = %s", string(f.Onboarding))
	}
	w.given("workflow_id = %s", string(f.Task.Workflow()))
	w.given("task_id = %s", string(f.Task))
	w.given("agent_id"+unindexed+" = %s", string(f.Agent))
	w.given("decision"+unindexed+" = %s", decision)
	if w.given("actor"+unindexed+" = %s", f.Person); f.Person != "" {
		w.and("actor <> agent_id")
	}
	if !f.From.IsZero() {
		w.and("time_us >= %s", f.From.UnixMicro())
	}
	if !f.To.IsZero() {
		w.and("time_us < %s", f.To.UnixMicro())
	}
	// Each end gets one bound, because SQLite would seek by the first of two and not by the tighter.
	position, order, above := "position"+unindexed, "", " >="
	if f.NewestFirst {
		if order = " DESC"; after != "" && (within.end == "" || after < within.end) {
			within.end = after
		}
	} else if after >= within.first {
		within.first, above = after, " >"
	}
	w.given(position+above+" %s", within.first)
	w.given(position+" < %s", within.end)
	const selectEntries = "SELECT position, time_us, decision, workflow_id, task_id, agent_id, actor, reason"
	rest := " FROM audit" + w.first(limit, position+order)
	if indexAlone { // SQLite would otherwise fetch the row of each entry that the second filter then drops
		return selectEntries + " FROM audit WHERE " + d.among("position", "SELECT position"+rest) + " ORDER BY position" + order, w
	}
	return selectEntries + rest, w
}
