package commands

import (
	"context"
	"fmt"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// Upload is a file as it was sent.
type Upload struct {
	Name    string
	Content []byte
	// Password opens a locked PDF.
	Password string
}

const maxNameBytes = 255

var errTooManyFiles = &domain.Refusal{Code: "too_many_files", Field: "documents", Message: fmt.Sprintf("an onboarding has at most %d files", onboarding.MaxAttachments)}

// StartDocument has the pipeline read a file by itself.
type StartDocument struct {
	Upload
	// BudgetMicros, if set, replaces the configured budget.
	BudgetMicros   *int64
	IdempotencyKey string
	By             string
}

// StartDocument returns the document's id once the file and the start are durable. A file that cannot be read gets
// an id too, and fails with its cause.
func (s *Service) StartDocument(ctx context.Context, cmd StartDocument) (domain.WorkflowID, error) {
	return s.StartWorkflow(ctx, StartWorkflow{
		Rules: s.cfg.Rules.Document, State: []byte("{}"), Priority: domain.PriorityEnquiry, Tier: onboarding.StandardTier,
		IdempotencyKey: cmd.IdempotencyKey, By: cmd.By, files: []Upload{cmd.Upload},
		withFiles: func(ctx context.Context, id domain.WorkflowID, start *domain.StartWorkflow) error {
			_, err := s.storeDocument(ctx, id, cmd.Upload, start)
			if cmd.BudgetMicros != nil {
				start.BudgetMicros = *cmd.BudgetMicros
			}
			return err
		},
	})
}

// storeDocument stores a file, and fills in the start of the workflow that will read it.
func (s *Service) storeDocument(ctx context.Context, owner domain.WorkflowID, u Upload, start *domain.StartWorkflow) (file document.File, err error) {
	name := u.Name[strings.LastIndexAny(u.Name, `/\`)+1:]
	file = document.File{Name: strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "?"), Bytes: len(u.Content), Password: []byte(u.Password)}
	var fault *document.Fault
	if file.Format, fault = document.Sniff(u.Content); fault != nil {
		start.Fault, file.Fault = fault.Code, fault.Message
	}
	if file.ID, err = s.journal.PutFile(ctx, owner, u.Content); err != nil {
		return file, err
	}
	start.BudgetMicros = s.cfg.BudgetMicros
	start.State, err = jsonv2.Marshal(document.State{File: &file})
	return file, err
}

// attach starts a child workflow for each file, before anything cites it. The same file gives the same child.
func (s *Service) attach(ctx context.Context, parent domain.Workflow, by string, uploads []Upload) (map[domain.WorkflowID]onboarding.Attachment, error) {
	attached := map[domain.WorkflowID]onboarding.Attachment{}
	for _, upload := range uploads {
		start := domain.StartWorkflow{Priority: parent.Start.Priority, Region: parent.Start.Region}
		file, err := s.storeDocument(ctx, parent.ID, upload, &start)
		if err != nil {
			return nil, err
		}
		child := parent.ID.Child("d" + s.journal.MAC("attachment", file.ID, upload.Password).String()[:20])
		if parent.Start.Client != "" { // it has none until it has started
			if err := s.listWithClient(ctx, parent, child, by); err != nil {
				return nil, err
			}
		}
		if err := s.startChild(ctx, child, s.cfg.Rules.Attachment, by, start); err != nil && !is[*eventstore.ConflictError](err) {
			return nil, err
		}
		attached[child] = onboarding.Attachment{Name: file.Name}
	}
	return attached, nil
}
