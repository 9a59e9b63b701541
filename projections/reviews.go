package projections

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Review is a task in the manager's queue.
type Review struct {
	ID           domain.TaskID     `json:"id"`
	OnboardingID domain.WorkflowID `json:"onboarding_id"`
	// DocumentID is set, in place of OnboardingID, on the review of a document that was sent by itself.
	DocumentID domain.WorkflowID `json:"document_id,omitempty"`
	// Company is the company's name, or the document's.
	Company string `json:"company"`
	Step    string `json:"step"`
	// Undo says that the task takes the step's effects back.
	Undo    bool     `json:"undo,omitzero"`
	Reasons []string `json:"reasons"`
	// Decisions are those that the review takes.
	Decisions    []domain.Decision `json:"decisions"`
	Instructions string            `json:"instructions,omitempty"`
	// Draft is the path of a file that the step needs, such as a mail to send.
	Draft string `json:"draft,omitempty"`
	// WaitingUntil is set while the client is being waited for. The review can be decided meanwhile.
	WaitingUntil time.Time       `json:"waiting_for_client_until,omitzero"`
	OpenedAt     time.Time       `json:"opened_at"`
	Priority     domain.Priority `json:"priority" doc:"0 is near a deadline or past it, 1 a signed contract, 2 a trial conversion, and 3 the rest."`
	// DueAt is the workflow's next deadline. It is zero if there is none, and while the client is being waited for.
	DueAt time.Time `json:"due_at,omitzero"`
	// Assignee alone may decide the review. Without one, anyone may.
	Assignee string `json:"assignee,omitempty"`
	// NeedsTwo says that an approval takes two people, and FirstApproval is set once one has given theirs.
	NeedsTwo      bool           `json:"needs_two_approvers,omitzero"`
	FirstApproval *FirstApproval `json:"first_approval,omitempty"`
	// Client and Duplicates are the records to compare, on the review of a possible duplicate.
	Client     *Client             `json:"client,omitempty"`
	Duplicates []PossibleDuplicate `json:"duplicates,omitempty"`
}

// FirstApproval is what a second approver is asked to agree with.
type FirstApproval struct {
	By     string          `json:"by"`
	Reason string          `json:"reason"`
	LinkTo domain.ClientID `json:"link_to,omitempty"`
	// Corrections is the change to a document's state that the second approval will make.
	Corrections json.RawMessage `json:"corrections,omitempty"`
}

// PossibleDuplicate is another client that may be the one under review.
type PossibleDuplicate struct {
	onboarding.Duplicate
	// Record is missing while the views are being rebuilt.
	Record *Client `json:"client,omitempty"`
}

// Cases reads a workflow as the log has it now.
type Cases interface {
	Case(ctx context.Context, id domain.WorkflowID) (domain.Case, error)
}

// ReviewsOf lists one case's open reviews. It does not lag.
func ReviewsOf(c domain.Case, p Paging) Page[Review] {
	var reviews []Review
	for _, t := range c.Tasks {
		if review, open := ReviewOf(c, t.ID); open {
			reviews = append(reviews, review)
		}
	}
	slices.SortFunc(reviews, func(a, b Review) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return cut(reviews, p, func(r Review) string { return string(r.ID) })
}

// ReviewOf returns one of a case's reviews, if it is open.
func ReviewOf(c domain.Case, id domain.TaskID) (Review, bool) {
	request, task := c.Task(id)
	if task == nil || !task.WithPerson() || request.Withdrawn {
		return Review{}, false
	}
	review := Review{
		ID: id, OnboardingID: c.Workflow.ID, Company: companyName(c.State), Step: request.Step, Undo: request.Undo,
		Reasons: task.Referral.Reasons, Decisions: task.Referral.Decisions, Instructions: c.Instructions(id),
		WaitingUntil: task.Referral.WaitUntil, OpenedAt: task.OpenedAt(), Priority: c.Workflow.Priority(), Assignee: task.Assignee,
		NeedsTwo: c.Workflow.Rules.Policy.NeedsTwo(task.Referral.Reasons),
	}
	if c.Workflow.PausedAt.IsZero() {
		review.DueAt = c.Workflow.Urgency().DueAt
	}
	if first := task.FirstApproval; first != nil {
		review.FirstApproval = &FirstApproval{By: first.By, Reason: first.Sealed.Text, LinkTo: first.LinkTo, Corrections: first.Sealed.Delta}
	}
	if c.Workflow.Start.Playbook == document.Name {
		review.OnboardingID, review.DocumentID = parentOf(c.Workflow.ID), c.Workflow.ID
	}
	if task.Referral.Sealed.File != nil {
		review.Draft = "/v1/reviews/" + string(id) + "/draft"
	}
	return review, true
}

var reviewIDs = listing[string]{from: "SELECT id FROM reviews", column: "id", scan: sqldb.One[string], key: func(id string) string { return id }}

// Reviews lists the open reviews, those of the oldest onboarding first.
func (v *Views) Reviews(ctx context.Context, cases Cases, p Paging) (Page[Review], error) {
	ids, err := reviewIDs.page(ctx, v, p)
	page := Page[Review]{Next: ids.Next}
	if err == nil {
		page.Items, err = v.openReviews(ctx, cases, ids.Items)
	}
	return page, err
}

// openReviews reads from the cases what the view has listed, so one that has just been decided is left out.
func (v *Views) openReviews(ctx context.Context, cases Cases, ids []string) ([]Review, error) {
	reviews := []Review{}
	for _, id := range ids {
		c, err := cases.Case(ctx, domain.TaskID(id).Workflow())
		if errors.Is(err, domain.ErrCorrupt) {
			continue // it is listed as parked
		} else if err != nil {
			return nil, err
		}
		if review, open := ReviewOf(c, domain.TaskID(id)); open {
			if err := v.addRecords(ctx, c, &review); err != nil {
				return nil, err
			}
			reviews = append(reviews, review)
		}
	}
	return reviews, nil
}

// CaseReviews is ReviewsOf, with the records of possible duplicates.
func (v *Views) CaseReviews(ctx context.Context, c domain.Case, p Paging) (page Page[Review], err error) {
	page = ReviewsOf(c, p)
	for i := 0; i < len(page.Items) && err == nil; i++ {
		err = v.addRecords(ctx, c, &page.Items[i])
	}
	return page, err
}

// addRecords takes the review's own record from its case, which does not lag.
func (v *Views) addRecords(ctx context.Context, c domain.Case, review *Review) (err error) {
	if !slices.Contains(review.Reasons, onboarding.ReasonPossibleDuplicate) {
		return nil
	}
	var own onboarding.Record
	_ = jsonv2.Unmarshal(c.State.At(intakeStep), &own) // a team's own agent may raise the flag and write another shape
	record := func(id domain.ClientID) (*Client, error) {
		client, err := v.client(ctx, id)
		if errors.Is(err, domain.ErrNotFound) {
			return nil, nil
		}
		return &client, err
	}
	if review.Client, err = record(c.Workflow.Start.Client); review.Client != nil && own.Company.Name != "" {
		row := clientRow{id: review.Client.ID, mergedInto: review.Client.LinkedTo, details: own}
		review.Client.ClientSummary, review.Client.Application = row.summary(), own.Application
	}
	for i := 0; i < len(own.Duplicates) && err == nil; i++ {
		other := PossibleDuplicate{Duplicate: own.Duplicates[i]}
		other.Record, err = record(other.Client)
		review.Duplicates = append(review.Duplicates, other)
	}
	return err
}

// Draft returns the file that came with a manual step, or domain.ErrNotFound.
func (v *Views) Draft(ctx context.Context, c domain.Case, review domain.TaskID) (domain.File, []byte, error) {
	_, task := c.Task(review)
	if task == nil || task.Referral == nil || task.Referral.Sealed.File == nil {
		return domain.File{}, nil, domain.ErrNotFound
	}
	file := *task.Referral.Sealed.File
	content, err := v.journal.File(ctx, c.Workflow.ID, file.ID)
	return file, content, err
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
