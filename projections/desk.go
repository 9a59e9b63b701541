package projections

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/domain"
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
	found, err := v.places(ctx, f, p)
	if err != nil {
		return desk, err
	}
	page := trim(found, p, func(p place) string { return fmt.Sprintf(placeForm, p.waiting, p.priority, p.dueMicros, p.id) })
	places := page.Items
	desk.Next = page.Next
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
	const order = "waiting, priority, due_us, id"
	var w where
	w.and("("+order+") > (%s, %s, %s, %s)", after.waiting, after.priority, after.dueMicros, after.id)
	// The sums and joins keep the planner to the index that is in the queue's order, where it can stop at a full page.
	if f.Mine {
		w.and("assignee <> '' AND assignee || '' = %s", f.Viewer)
	}
	if f.Unclaimed {
		w.and("assignee || '' = '' AND waiting + 0 = 0")
	}
	if f.Waiting {
		w.and("waiting + 0 = 1")
	}
	if f.Reason != "" {
		w.and("replace(reasons, %s, '') <> reasons", ","+f.Reason+",")
	}
	scan := func(rows *sql.Rows, p *place) error { return rows.Scan(&p.waiting, &p.priority, &p.dueMicros, &p.id) }
	return read(ctx, v, scan, "SELECT "+order+" FROM reviews"+w.first(p.limit()+1, order), &w)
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
