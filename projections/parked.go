package projections

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// Parked is a stream with a record that cannot be read.
type Parked struct {
	Stream       domain.Stream     `json:"stream"`
	Version      int64             `json:"version"`
	OnboardingID domain.WorkflowID `json:"onboarding_id,omitempty"`
	Reason       string            `json:"reason"`
	Time         time.Time         `json:"time"`
}

var parked = listing[Parked]{
	from: "SELECT stream, version, workflow_id, reason, time_us FROM parked", column: "stream",
	scan: func(rows *sql.Rows, p *Parked) error {
		return rows.Scan(&p.Stream, &p.Version, &p.OnboardingID, &p.Reason, (*micros)(&p.Time))
	},
	key: func(p Parked) string { return string(p.Stream) },
}

// Parked lists the streams that were found unreadable and still are.
func (v *Views) Parked(ctx context.Context, p Paging) (Page[Parked], error) {
	listed, err := parked.page(ctx, v, p)
	page := Page[Parked]{Items: []Parked{}, Next: listed.Next}
	if err != nil {
		return page, err
	}
	for _, row := range listed.Items {
		_, err := v.journal.Read(ctx, row.Stream, domain.Head{})
		if err == nil && row.OnboardingID != "" {
			var c domain.Case
			if c, err = v.journal.Case(ctx, row.OnboardingID); row.Reason == domain.ParkedUndecidable && c.Workflow.Head.Version <= row.Version {
				err = domain.ErrCorrupt // it can be read, and has not moved on
			}
		}
		if errors.Is(err, domain.ErrCorrupt) || errors.Is(err, domain.ErrNotFound) {
			page.Items = append(page.Items, row)
		} else if err != nil {
			return page, err
		}
	}
	return page, nil
}

func (u *update) park(r *eventstore.Record, e domain.StreamParked) {
	u.exec(`INSERT INTO parked VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (stream) DO UPDATE SET version = excluded.version, reason = excluded.reason`,
		indexable(e.Stream), e.Version, r.Workflow, e.Reason, r.Time.UnixMicro())
}

// unreadable gives a bad record its place in the audit log, which never skips one, and lets the views go on.
func (u *update) unreadable(r *eventstore.Record, corrupt *eventstore.CorruptError) {
	u.audit(entryFor(r, "UNREADABLE", corrupt.Code))
	u.park(r, domain.StreamParked{Stream: r.Stream, Version: r.Version, Reason: corrupt.Code})
	if kind, id := r.Stream.Split(); kind == domain.KindWorkflow && r.Version == 1 {
		// It must count as open work, so that it goes on once it is mended.
		u.exec(insertWorkflow, indexable(id), "", "", "", "", "", domain.Running, r.Time.UnixMicro())
	}
}
