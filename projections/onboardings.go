package projections

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// OnboardingSummary is an onboarding in a list.
type OnboardingSummary struct {
	ID        domain.WorkflowID `json:"id"`
	Status    domain.Status     `json:"status" enum:"running,needs_review,waiting_for_client,completed,rejected,cancelled"`
	ClientID  domain.ClientID   `json:"client_id"`
	Company   string            `json:"company"`
	Source    string            `json:"source"`
	StartedAt time.Time         `json:"started_at"`
	EndedAt   time.Time         `json:"ended_at,omitzero"`
}

// Onboarding is an onboarding in full.
type Onboarding struct {
	OnboardingSummary
	// Erased is set once the client has been erased, which leaves the state empty.
	Erased bool `json:"erased,omitzero"`
	// EndingAs is set from a rejection or cancellation until its undo is done.
	EndingAs domain.Status `json:"ending_as,omitempty"`
	// FollowUpOf and FollowUpReason are set on a follow-up. Latest is set on an onboarding that has had one since.
	FollowUpOf     domain.WorkflowID    `json:"follow_up_of,omitempty"`
	FollowUpReason string               `json:"follow_up_reason,omitempty"`
	Latest         domain.WorkflowID    `json:"latest_id,omitempty"`
	SLA            SLA                  `json:"sla"`
	Steps          []domain.StepSummary `json:"steps"`
	State          json.RawMessage      `json:"state"`
}

// SLA is where an onboarding stands against its deadlines.
type SLA struct {
	Tier string `json:"tier"`
	// Paused is set while the client is being waited for.
	Paused bool       `json:"paused"`
	Stages []SLAStage `json:"stages"`
}

// SLAStage is one deadline.
type SLAStage struct {
	Stage    string    `json:"stage"`
	DueAt    time.Time `json:"due_at"`
	AtRisk   bool      `json:"at_risk"`
	Breached bool      `json:"breached"`
}

// Describe shows a case as an onboarding.
func Describe(c domain.Case) Onboarding {
	w := c.Workflow
	o := Onboarding{
		OnboardingSummary: OnboardingSummary{
			ID: w.ID, Status: c.Status(), ClientID: w.Start.Client, Company: companyName(c.State), Source: w.Start.Source,
			StartedAt: w.StartedAt, EndedAt: w.EndedAt,
		},
		SLA:    SLA{Tier: w.Start.Tier, Paused: !w.PausedAt.IsZero(), Stages: []SLAStage{}},
		Erased: c.Erased, Steps: c.Steps(), State: json.RawMessage(c.State.Apply(withoutPassword(c))),
	}
	if w.Ended == "" {
		o.EndingAs = w.Stopping
	}
	if link := w.Start.FollowUp; link != nil {
		o.FollowUpOf, o.FollowUpReason = link.Of, link.Reason
	}
	for _, clock := range w.Clocks {
		o.SLA.Stages = append(o.SLA.Stages, SLAStage{Stage: clock.Stage, DueAt: clock.DueAt, AtRisk: clock.AtRisk, Breached: clock.Missed})
	}
	return o
}

var noPassword = domain.State(`{"file":{"password":null}}`)

// withoutPassword returns the patch that hides a document's password, if it has one.
func withoutPassword(c domain.Case) domain.State {
	if c.Workflow.Start.Playbook != document.Name {
		return nil
	}
	return noPassword
}

// companyName returns what a workflow is about, which for a document is its file's name.
func companyName(state domain.State) (name string) {
	if json.Unmarshal(state.At("application.company.name"), &name) != nil {
		_ = json.Unmarshal(state.At("file.name"), &name) // another playbook's state has neither
	}
	return name
}

var onboardings = listing[OnboardingSummary]{
	from: "SELECT id, status, client_id, company, source, started_us, ended_us FROM workflows", column: "id",
	scan: func(rows *sql.Rows, o *OnboardingSummary) error {
		return rows.Scan(&o.ID, &o.Status, &o.ClientID, &o.Company, &o.Source, (*micros)(&o.StartedAt), (*micros)(&o.EndedAt))
	},
	key: func(o OnboardingSummary) string { return string(o.ID) },
}

// Onboardings lists onboardings, oldest first. An empty status lists all.
func (v *Views) Onboardings(ctx context.Context, status domain.Status, p Paging) (Page[OnboardingSummary], error) {
	return onboardings.page(ctx, v, p, filter{"playbook", onboarding.Name}, filter{"status", string(status)})
}

const insertWorkflow = `INSERT INTO workflows (id, playbook, client_id, company, search, source, status, started_us, ended_us)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0) ON CONFLICT DO NOTHING`

func (u *update) workflow(r *eventstore.Record, event domain.Event) {
	switch e := event.(type) {
	case domain.WorkflowStarted:
		name := companyName(domain.State(e.Sealed.Delta))
		u.exec(insertWorkflow, r.Workflow, e.Playbook, e.Client, name, searchKey(name), e.Source, domain.Running, r.Time.UnixMicro())
	case domain.WorkflowAmended:
		if name := companyName(domain.State(e.Sealed.Delta)); name != "" {
			u.exec("UPDATE workflows SET company = $1, search = $2 WHERE id = $3", name, searchKey(name), r.Workflow)
		}
	case domain.WorkflowEnded:
		u.exec("UPDATE workflows SET status = $1, ended_us = $2 WHERE id = $3", e.Status, r.Time.UnixMicro(), r.Workflow)
		if e.Status != domain.Completed {
			u.exec("UPDATE workflows SET status = $1 WHERE id = $2 AND playbook = $3", domain.GivenUp, r.Workflow, document.Name)
		}
	}
}

// restate sets an open workflow's status from its open reviews, as domain.Case.Status does.
func (u *update) restate(id domain.WorkflowID) {
	u.exec(`UPDATE workflows SET status = CASE (SELECT min(waiting) FROM reviews WHERE workflow_id = $1)
		WHEN 0 THEN $2 WHEN 1 THEN $3 ELSE $4 END WHERE id = $1 AND ended_us = 0`,
		id, domain.NeedsReview, domain.WaitingForClient, domain.Running)
}
