package projections

import (
	"context"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// familyEnd follows a first workflow's id to make the bound below which the ids of its whole family sort.
const familyEnd = "-."

// erasure keeps the list of holds and erasures, and takes an erased client's text out of every view.
func (u *update) erasure(r *eventstore.Record, event domain.Event) {
	kind, id := r.Stream.Split()
	if kind != domain.KindClient {
		return
	}
	set := func(column string, value int) {
		u.exec("INSERT INTO erasures (client_id, family, "+column+") VALUES ($1, $2, $3) ON CONFLICT (client_id) DO UPDATE SET "+column+" = $3", id, r.Workflow, value)
	}
	switch e := event.(type) {
	case domain.HoldPlaced:
		set("held", 1)
	case domain.HoldReleased:
		set("held", 0)
	case domain.ErasureRequested:
		set("stage", erasureRequested)
	case domain.ClientErased:
		set("stage", erasureDone)
	case domain.ClientMerged:
		if id == string(r.Workflow) {
			set("stage", erasedWithAnother)
		}
	case domain.ErasureBegun:
		u.writeAudit()
		u.exec("UPDATE clients SET details = '{}', erased = 1 WHERE id = $1", id)
		u.exec("DELETE FROM client_keys WHERE client_id = $1", id)
		u.exec("DELETE FROM interactions WHERE client_id = $1", id)
		for _, root := range e.Workflows {
			u.exec("UPDATE workflows SET company = '', search = '' WHERE id >= $1 AND id < $2", root, root+familyEnd)
			u.exec(`UPDATE audit SET reason = (SELECT w.code FROM audit_words w WHERE w.family = $1 AND w.position = audit.position)
				WHERE `+u.among("position", "SELECT position FROM audit_words WHERE family = $1"), root)
			u.exec("DELETE FROM audit_words WHERE family = $1", root)
		}
	}
}

// The stages in the table of erasures, after 0 for a client that has only had a hold.
const (
	erasureRequested = iota + 1
	erasureDone
	// erasedWithAnother is an inbox item that has been placed with a client.
	erasedWithAnother
)

// worded remembers what an entry of the audit log says without its event's sealed part, if that is less.
func (u *update) worded(r *eventstore.Record, entry AuditEntry, clear domain.Event) {
	if without, _ := auditEntry(r, clear); without.Reason != entry.Reason {
		u.exec("INSERT INTO audit_words VALUES ($1, $2, $3)", r.Workflow.Root(), r.Position, without.Reason)
	}
}

const inFamilyOf = "f.id >= %[1]s AND f.id < %[1]s || '" + familyEnd + "'"

// DueErasures returns the clients whose erasure has been asked for, and waits for no hold and no workflow of their own.
func (v *Views) DueErasures(ctx context.Context) ([]domain.ClientID, error) {
	return sqldb.Read(ctx, v.db, sqldb.One[domain.ClientID], fmt.Sprintf(`SELECT client_id FROM erasures e WHERE stage = %[2]d AND held = 0
		AND NOT EXISTS (SELECT 1 FROM workflows f WHERE `+inFamilyOf+` AND f.ended_us = 0) ORDER BY client_id LIMIT %[3]d`, "e.family", erasureRequested, MaxLimit))
}

// Expired returns up to MaxLimit clients, after the given one, to whom nothing has happened since a time, and who have
// no hold and no erasure. status is how their first onboarding ended. Without one, it returns the documents and inbox
// items that belong to no client.
func (v *Views) Expired(ctx context.Context, status domain.Status, since time.Time, after domain.ClientID) ([]domain.ClientID, error) {
	if err := v.current(ctx); err != nil {
		return nil, err
	}
	owner, which, args := "w.id", "w.client_id = ''", []any{since.UnixMicro(), after}
	if status != "" {
		owner, which, args = "w.client_id", "w.client_id <> '' AND w.status = $3", append(args, status)
	}
	return sqldb.Read(ctx, v.db, sqldb.One[domain.ClientID], fmt.Sprintf(`SELECT %[2]s FROM workflows w
		WHERE %[3]s AND %[2]s > $2 AND w.id NOT LIKE '%%--%%' AND w.ended_us > 0 AND w.ended_us < $1
		AND NOT EXISTS (SELECT 1 FROM erasures e WHERE e.client_id = %[2]s AND (e.stage > 0 OR e.held = 1))
		AND NOT EXISTS (SELECT 1 FROM workflows f WHERE `+inFamilyOf+` AND (f.ended_us = 0 OR f.ended_us >= $1))
		AND NOT EXISTS (SELECT 1 FROM interactions i WHERE i.client_id = w.client_id AND i.time_us >= $1)
		ORDER BY 1 LIMIT %[4]d`, "w.id", owner, which, MaxLimit), args...)
}

// Scrub waits for the views to reach the log's end, and leaves nothing that they have dropped in their files.
func (v *Views) Scrub(ctx context.Context) error {
	if err := v.current(ctx); err != nil {
		return err
	}
	return v.db.Scrub(ctx)
}
