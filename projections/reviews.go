package projections

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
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
	WaitingUntil time.Time `json:"waiting_for_client_until,omitzero"`
	OpenedAt     time.Time `json:"opened_at"`
	// Client and Duplicates are the records to compare, on the review of a possible duplicate.
	Client     *Client             `json:"client,omitempty"`
	Duplicates []PossibleDuplicate `json:"duplicates,omitempty"`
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
		if review, open := reviewOf(c, t.ID); open {
			reviews = append(reviews, review)
		}
	}
	slices.SortFunc(reviews, func(a, b Review) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return cut(reviews, p, func(r Review) string { return string(r.ID) })
}

func reviewOf(c domain.Case, id domain.TaskID) (Review, bool) {
	request, task := c.Task(id)
	if task == nil || !task.WithPerson() || request.Withdrawn {
		return Review{}, false
	}
	review := Review{
		ID: id, OnboardingID: c.Workflow.ID, Company: companyName(c.State), Step: request.Step, Undo: request.Undo,
		Reasons: task.Referral.Reasons, Decisions: task.Referral.Decisions, Instructions: c.Instructions(id),
		WaitingUntil: task.Referral.WaitUntil, OpenedAt: task.UpdatedAt,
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

// Reviews lists the open reviews, those of the oldest onboarding first. The view says which they are and the cases
// say the rest, so one that has just been decided is left out.
func (v *Views) Reviews(ctx context.Context, cases Cases, p Paging) (Page[Review], error) {
	ids, err := reviewIDs.page(ctx, v, p)
	page := Page[Review]{Items: []Review{}, Next: ids.Next}
	if err != nil {
		return page, err
	}
	for _, id := range ids.Items {
		c, err := cases.Case(ctx, domain.TaskID(id).Workflow())
		if errors.Is(err, domain.ErrCorrupt) {
			continue // it is listed as parked
		} else if err != nil {
			return page, err
		}
		if review, open := reviewOf(c, domain.TaskID(id)); open {
			if err := v.addRecords(ctx, c, &review); err != nil {
				return page, err
			}
			page.Items = append(page.Items, review)
		}
	}
	return page, nil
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
	switch e := event.(type) {
	case domain.TaskReferred:
		u.exec("INSERT INTO reviews VALUES ($1, $2, CASE WHEN $3 THEN 0 ELSE 1 END) ON CONFLICT DO NOTHING", taskOf(r), r.Workflow, e.WaitUntil.IsZero())
		u.reviewed[r.Workflow] = true
	case domain.TaskDecided, domain.TaskClosed:
		u.exec("DELETE FROM reviews WHERE id = $1", taskOf(r))
		u.reviewed[r.Workflow] = true
	}
}
