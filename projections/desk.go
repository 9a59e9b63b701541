package projections

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// DeskFilter narrows the queue. The zero value keeps all of it.
type DeskFilter struct {
	// Viewer is the person whose reviews Mine keeps and counts.
	Viewer string
	Mine   bool
	// Unclaimed keeps those that nobody holds and that do not wait for the client, and Waiting those that do wait.
	Unclaimed, Waiting bool
	Reason             string
}

// Desk is a page of the queue.
type Desk struct {
	Page[Review]
	Counts DeskCounts `json:"counts"`
}

// DeskCounts describes the whole queue, whatever the filter.
type DeskCounts struct {
	All       int `json:"all"`
	Mine      int `json:"mine"`
	Unclaimed int `json:"unclaimed"`
	Waiting   int `json:"waiting_for_client"`
	// AtRisk counts those that are near a deadline or past it, and do not wait for the client.
	AtRisk  int            `json:"at_risk"`
	Reasons map[string]int `json:"reasons"`
}

// place is where a review stands in the queue.
type place struct {
	waiting, priority, dueMicros int64
	id                           string
}

const placeForm = "%d_%d_%d_%s"

// Desk lists the open reviews by priority, and then by deadline. Those that wait for the client come last.
func (v *Views) Desk(ctx context.Context, cases Cases, f DeskFilter, p Paging) (desk Desk, err error) {
	v.settle(ctx)
	places, err := v.places(ctx, f, p)
	if err != nil {
		return desk, err
	}
	if len(places) > p.limit() {
		places = places[:p.limit()]
		last := places[len(places)-1]
		desk.Next = fmt.Sprintf(placeForm, last.waiting, last.priority, last.dueMicros, last.id)
	}
	ids := make([]string, len(places))
	for i := range places {
		ids[i] = places[i].id
	}
	if desk.Items, err = v.openReviews(ctx, cases, ids); err == nil {
		desk.Counts, err = v.deskCounts(ctx, f.Viewer)
	}
	return desk, err
}

func (v *Views) places(ctx context.Context, f DeskFilter, p Paging) ([]place, error) {
	after := place{waiting: -1}
	if p.After != "" {
		if _, err := fmt.Sscanf(sqldb.Text(p.After), placeForm, &after.waiting, &after.priority, &after.dueMicros, &after.id); err != nil {
			return nil, &domain.Refusal{Code: "bad_cursor", Field: "after", Message: "this is not a place that the queue gave"}
		}
	}
	query := "SELECT waiting, priority, due_us, id FROM reviews WHERE (waiting, priority, due_us, id) > ($2, $3, $4, $5)"
	args := []any{p.limit() + 1, after.waiting, after.priority, after.dueMicros, after.id}
	where := func(condition, value string) {
		args = append(args, sqldb.Text(value))
		query += " AND " + fmt.Sprintf(condition, len(args))
	}
	// The sums and joins keep the planner to the index that is in the queue's order, where it can stop at a full page.
	if f.Mine {
		where("assignee <> '' AND assignee || '' = $%d", f.Viewer)
	}
	if f.Unclaimed {
		query += " AND assignee || '' = '' AND waiting + 0 = 0"
	}
	if f.Waiting {
		query += " AND waiting + 0 = 1"
	}
	if f.Reason != "" {
		where("replace(reasons, $%d, '') <> reasons", ","+f.Reason+",")
	}
	return sqldb.Read(ctx, v.db, func(rows *sql.Rows, p *place) error { return rows.Scan(&p.waiting, &p.priority, &p.dueMicros, &p.id) },
		query+" ORDER BY waiting, priority, due_us, id LIMIT $1", args...)
}

// DeskCounts counts the open reviews, with those of the viewer as Mine.
func (v *Views) DeskCounts(ctx context.Context, viewer string) (DeskCounts, error) {
	v.settle(ctx)
	return v.deskCounts(ctx, viewer)
}

func (v *Views) deskCounts(ctx context.Context, viewer string) (DeskCounts, error) {
	type kind struct {
		assignee, reasons string
		waiting, n        int
		priority          domain.Priority
	}
	kinds, err := sqldb.Read(ctx, v.db, func(rows *sql.Rows, k *kind) error {
		return rows.Scan(&k.assignee, &k.waiting, &k.priority, &k.reasons, &k.n)
	},
		"SELECT assignee, waiting, priority, reasons, count(*) FROM reviews GROUP BY assignee, waiting, priority, reasons")
	counts := DeskCounts{Reasons: map[string]int{}}
	for _, k := range kinds {
		add := func(count *int, applies bool) {
			if applies {
				*count += k.n
			}
		}
		add(&counts.All, true)
		add(&counts.Mine, k.assignee != "" && k.assignee == viewer)
		add(&counts.Unclaimed, k.assignee == "" && k.waiting == 0)
		add(&counts.Waiting, k.waiting == 1)
		add(&counts.AtRisk, k.priority == domain.PriorityAtRisk && k.waiting == 0)
		for reason := range strings.FieldsFuncSeq(k.reasons, func(r rune) bool { return r == ',' }) {
			counts.Reasons[reason] += k.n
		}
	}
	return counts, err
}

func (u *update) review(r *eventstore.Record, event domain.Event) {
	holds := func(assignee string) {
		u.exec("UPDATE reviews SET assignee = $1 WHERE id = $2", assignee, observe.Task(r))
	}
	switch e := event.(type) {
	case domain.TaskReferred:
		waiting, due := 0, int64(math.MaxInt64)
		if !e.WaitUntil.IsZero() {
			waiting, due = 1, e.WaitUntil.UnixMicro()
		} else if !e.DueAt.IsZero() {
			due = e.DueAt.UnixMicro()
		}
		u.exec("INSERT INTO reviews (id, workflow_id, waiting, priority, due_us, assignee, reasons) VALUES ($1, $2, $3, $4, $5, '', $6) ON CONFLICT DO NOTHING",
			observe.Task(r), r.Workflow, waiting, int(e.Priority), due, ","+strings.Join(e.Reasons, ",")+",")
		u.reviewed[r.Workflow] = true
	case domain.SLAAtRisk:
		u.exec("UPDATE reviews SET priority = $1 WHERE workflow_id = $2", int(domain.PriorityAtRisk), r.Workflow)
	case domain.TaskClaimed:
		holds(e.Assignee)
	case domain.TaskReleased, domain.TaskEndorsed:
		holds("")
	case domain.TaskDecided, domain.TaskClosed:
		u.exec("DELETE FROM reviews WHERE id = $1", observe.Task(r))
		u.reviewed[r.Workflow] = true
	}
}
