package projections

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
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
	page := Page[AuditEntry]{Items: []AuditEntry{}}
	within, err := v.auditSpan(ctx, f.From, f.To)
	if err == nil && !within.none {
		query, args := f.query(v.dialect, within, sqldb.Text(p.After), p.limit()+1)
		page.Items, err = sqldb.Read(ctx, v.db, scanAudit, query, args...)
	}
	if err != nil {
		return Page[AuditEntry]{}, fmt.Errorf("read the audit log: %w", err)
	}
	if n := p.limit(); len(page.Items) > n {
		page.Items, page.Next = page.Items[:n], page.Items[n-1].Position
	}
	return page, nil
}

func scanAudit(rows *sql.Rows, e *AuditEntry) error {
	err := rows.Scan(&e.Position, (*micros)(&e.Time), &e.Decision, &e.OnboardingID, &e.TaskID, &e.AgentID, &e.Actor, &e.Reason)
	e.Reason = cmp.Or(e.Reason, "erased") // every decision is recorded with a reason
	return err
}

// conditions gathers a WHERE and its arguments.
type conditions struct {
	all  []string
	args []any
}

// add takes a condition that ends just before its value.
func (c *conditions) add(condition string, value any) {
	c.args = append(c.args, value)
	c.all = append(c.all, condition+" $"+strconv.Itoa(len(c.args)))
}

// text adds a condition unless its value is empty.
func (c *conditions) text(condition, value string) {
	if value != "" {
		c.add(condition, sqldb.Text(value))
	}
}

// query leaves the database one sensible index, since SQLite has no statistics and PostgreSQL keeps its plans.
func (f AuditFilter) query(d dialect, within span, after string, limit int) (string, []any) {
	c := conditions{all: []string{"1 = 1"}}
	decision, unindexed, indexAlone := strings.ToUpper(f.Decision), "", false
	switch {
	case f.Onboarding != "" || f.Task != "":
		unindexed = " || ''" // one family has few entries, so they are sifted and sorted with no other index
	case f.Person != "" && f.Person != "orchestrator":
		c.all, indexAlone = append(c.all, byPerson), true
	case f.Agent != "":
		c.all, indexAlone = append(c.all, byAgent), true
	case decision != "" && !slices.Contains(routine, decision):
		c.all = append(c.all, byDecision)
	}
	if root := string(f.Onboarding.Root()); f.Family && root != "" {
		c.text("workflow_id >=", root)
		c.text("workflow_id <", root+familyEnd)
	} else {
		c.text("workflow_id =", string(f.Onboarding))
	}
	c.text("workflow_id =", string(f.Task.Workflow()))
	c.text("task_id =", string(f.Task))
	c.text("agent_id"+unindexed+" =", string(f.Agent))
	c.text("decision"+unindexed+" =", decision)
	if c.text("actor"+unindexed+" =", f.Person); f.Person != "" {
		c.all = append(c.all, "actor <> agent_id")
	}
	if !f.From.IsZero() {
		c.add("time_us >=", f.From.UnixMicro())
	}
	if !f.To.IsZero() {
		c.add("time_us <", f.To.UnixMicro())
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
	c.text(position+above, within.first)
	c.text(position+" <", within.end)
	const selectEntries = "SELECT position, time_us, decision, workflow_id, task_id, agent_id, actor, reason"
	c.args = append(c.args, limit)
	rest := " FROM audit WHERE " + strings.Join(c.all, " AND ") + " ORDER BY " + position + order + " LIMIT $" + strconv.Itoa(len(c.args))
	if indexAlone { // SQLite would otherwise fetch the row of each entry that the second filter then drops
		return selectEntries + " FROM audit WHERE " + d.among("position", "SELECT position"+rest) + " ORDER BY position" + order, c.args
	}
	return selectEntries + rest, c.args
}
