package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// The inbox holds what has arrived and cannot be placed without a person. Each item is a workflow of one review, so it
// stands in the manager's queue, and is sealed and replayed like any other.
var inboxPlaybook = domain.Playbook{Name: onboarding.InboxName, Steps: []domain.Step{{
	Name: "place", Approval: domain.ByPolicy,
	Instructions: "This arrived, and Usher could not tell where it belongs. Read it at GET /v1/inbox/{onboarding_id}. To add it to an onboarding, or to " +
		"start one from it, use POST /v1/inbox/{onboarding_id}/place. Approve if you have dealt with it in another way, or reject to discard it.",
}}}

// Why something is in the inbox, beside onboarding.ReasonAmbiguousMail.
const (
	reasonIncomplete = "incomplete_application"
	reasonUnreadable = "unreadable_mail"
	reasonForged     = "forged_sender"
	reasonNotTaken   = "not_taken"
)

// InboxItem is a mail or a webhook's record that waits for a person.
type InboxItem struct {
	// Via is "mail", or "webhook:" and its name.
	Via     string `json:"via"`
	From    string `json:"from,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Problem says why it could not be placed.
	Problem string `json:"problem"`
	// Candidates are the onboardings that it may belong to.
	Candidates []domain.WorkflowID `json:"candidates,omitempty"`
	// Application is what could be read, with a mail's text as its notes.
	Application onboarding.Application `json:"application"`
	Trusted     bool                   `json:"trusted"`
	Documents   []InboxFile            `json:"documents,omitempty"`
}

// InboxFile names a sealed file.
type InboxFile struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
}

type inboxState struct {
	// File is what arrived, unaltered. Lists show its name.
	File InboxFile `json:"file"`
	Item InboxItem `json:"item"`
	// MailID is bytes, which masking leaves alone.
	MailID []byte `json:"mail_id,omitempty"`
}

// arrival is something from outside on its way to an onboarding or to the inbox.
type arrival struct {
	InboxItem
	key, by, mailID string
	original        Upload
	documents       []Upload
	// flags are reasons for a review of whichever onboarding takes it.
	flags []string
}

// hold puts an arrival in the inbox.
func (s *Service) hold(ctx context.Context, a arrival, reason, problem string) (Receipt, error) {
	// Placing approves nothing: the item's payment data goes with it, to a review of the onboarding that takes it.
	policy := s.cfg.Rules.Document.Policy
	policy.SecondApprover = nil
	rules, err := domain.NewRules(inboxPlaybook, policy)
	if err != nil {
		return Receipt{}, err
	}
	if a.Problem = problem; len(a.documents) > onboarding.MaxAttachments {
		a.documents, a.Problem = nil, problem+". Its files are too many to be placed with it: take them from the original"
	}
	state := inboxState{File: InboxFile{Name: a.original.Name}, Item: a.InboxItem, MailID: []byte(a.mailID)}
	first, err := jsonv2.Marshal(state, jsonv2.Deterministic(true))
	if err != nil {
		return Receipt{}, fmt.Errorf("encode the item: %w", err)
	}
	id, err := s.StartWorkflow(ctx, StartWorkflow{
		Rules: rules, State: first, Priority: domain.PriorityEnquiry, IdempotencyKey: a.key, By: a.by,
		Flags: append(slices.Clip(a.flags), reason), files: []Upload{a.original},
		withFiles: func(ctx context.Context, id domain.WorkflowID, start *domain.StartWorkflow) (err error) {
			state.Item.Documents = make([]InboxFile, len(a.documents))
			for i, file := range a.documents {
				state.Item.Documents[i].Name = strings.ToValidUTF8(file.Name, "?")
				if state.Item.Documents[i].ID, err = s.journal.PutFile(ctx, id, file.Content); err != nil {
					return err
				}
			}
			if state.File.ID, err = s.journal.PutFile(ctx, id, a.original.Content); err == nil {
				start.State, err = jsonv2.Marshal(state, jsonv2.Deterministic(true))
			}
			return err
		},
	})
	return Receipt{Outcome: Held, Item: id}, err
}

// Inboxed is an item as it stands.
type Inboxed struct {
	ID domain.WorkflowID `json:"id"`
	// Review is set until a person has dealt with it.
	Review     domain.TaskID `json:"review_id,omitempty"`
	Reasons    []string      `json:"reasons"`
	ReceivedAt time.Time     `json:"received_at"`
	InboxItem
}

func (s *Service) inboxed(ctx context.Context, id domain.WorkflowID) (item Inboxed, state inboxState, err error) {
	c, err := s.Case(ctx, id)
	if err == nil && c.Workflow.Start.Playbook != inboxPlaybook.Name {
		err = domain.ErrNotFound
	}
	if err == nil {
		err = jsonv2.Unmarshal(c.State, &state)
	}
	item = Inboxed{ID: id, Reasons: c.Workflow.Start.Flags, ReceivedAt: c.Workflow.StartedAt, InboxItem: state.Item}
	if len(c.Tasks) > 0 && !c.Tasks[0].Settled() && c.Workflow.Stopping == "" {
		item.Review = c.Tasks[0].ID
	}
	return item, state, err
}

// InboxItem returns an item, with any payment data masked.
func (s *Service) InboxItem(ctx context.Context, id domain.WorkflowID) (Inboxed, error) {
	item, _, err := s.inboxed(ctx, id)
	return item, err
}

func (a arrival) note() memory.Note {
	text := strings.TrimSpace(strings.TrimPrefix(a.Application.Notes, a.Subject))
	return memory.Note{From: a.From, Subject: a.Subject, MessageID: a.mailID, Text: text}
}
