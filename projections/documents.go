package projections

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

// DocumentSummary is a document in a list.
type DocumentSummary struct {
	ID     domain.WorkflowID `json:"id"`
	Status domain.Status     `json:"status" enum:"running,needs_review,completed,failed"`
	Name   string            `json:"name"`
	// OnboardingID is set on an attached file.
	OnboardingID domain.WorkflowID `json:"onboarding_id,omitempty"`
	StartedAt    time.Time         `json:"started_at"`
	EndedAt      time.Time         `json:"ended_at,omitzero"`
}

// Document is a document with all that has been read from it so far.
type Document struct {
	DocumentSummary
	// Erased is set once it has been erased, which leaves nothing that was read from it.
	Erased bool `json:"erased,omitzero"`
	// Error and ErrorCode say why it failed. Error also says why it waits for a person before it has been read.
	Error     string `json:"error,omitempty"`
	ErrorCode string `json:"error_code,omitempty"`
	// Reasons are why it needs a review.
	Reasons            []string                                 `json:"reasons,omitempty"`
	Type               document.Type                            `json:"type"`
	TypeConfidence     float64                                  `json:"type_confidence"`
	Language           string                                   `json:"language"`
	LanguageConfidence float64                                  `json:"language_confidence"`
	Pages              int                                      `json:"pages"`
	OCRPages           int                                      `json:"ocr_pages"`
	Text               string                                   `json:"text"`
	Fields             map[document.FieldName]document.Value    `json:"fields"`
	Evidence           map[document.FieldName]document.Evidence `json:"evidence"`
	Summary            string                                   `json:"summary"`
	// Model wrote the summary. Without one, its sentences are the document's own.
	Model     string               `json:"model,omitempty"`
	Quality   float64              `json:"quality"`
	Problems  []document.Problem   `json:"problems,omitempty"`
	Flags     []string             `json:"flags,omitempty"`
	BudgetUSD float64              `json:"budget_usd"`
	CostUSD   float64              `json:"cost_usd"`
	Truncated bool                 `json:"truncated"`
	Steps     []domain.StepSummary `json:"steps"`
}

// Document shows a case as a document, or returns domain.ErrNotFound if it is none.
func (v *Views) Document(ctx context.Context, c domain.Case) (Document, error) {
	w := c.Workflow
	if w.Start.Playbook != document.Name {
		return Document{}, domain.ErrNotFound
	}
	o := document.OutcomeOf(c)
	d := Document{
		DocumentSummary: DocumentSummary{ID: w.ID, Status: o.Status, Name: o.File.Name, OnboardingID: parentOf(w.ID), StartedAt: w.StartedAt, EndedAt: w.EndedAt},
		Erased:          c.Erased, Error: o.Error, ErrorCode: o.Code, Type: document.Other, Language: document.Undetermined, Flags: o.Flags,
		Fields: map[document.FieldName]document.Value{}, Evidence: map[document.FieldName]document.Evidence{},
		BudgetUSD: message.USD(w.Start.BudgetMicros), CostUSD: message.USD(c.CostMicros()), Steps: c.Steps(),
	}
	for _, review := range ReviewsOf(c, Paging{}).Items {
		if d.Reasons = append(d.Reasons, review.Reasons...); o.Quality == nil {
			d.Error = review.Instructions
		}
	}
	for name, field := range o.Fields() {
		d.Fields[name], d.Evidence[name] = field.Value, field.Evidence
	}
	if o.Classification != nil {
		d.Type, d.TypeConfidence = o.Classification.Type, o.Classification.Confidence
	}
	if o.Language != nil {
		d.Language, d.LanguageConfidence = o.Language.Code, o.Language.Confidence
	}
	if o.Summary != nil {
		d.Summary, d.Model, d.Truncated = o.Summary.Text, o.Summary.Model, o.Summary.Truncated
	}
	if o.Quality != nil {
		d.Quality, d.Problems = o.Quality.Score, o.Quality.Problems
	}
	if o.Extraction == nil || o.Extraction.ContentID == "" {
		return d, nil
	}
	var content document.Content
	raw, err := v.journal.File(ctx, w.ID, o.Extraction.ContentID)
	if err == nil {
		err = jsonv2.Unmarshal(raw, &content)
	}
	if err != nil {
		return d, fmt.Errorf("read the text of %s: %v", w.ID, err) //nolint:errorlint // a missing file is not a missing document
	}
	d.Pages, d.OCRPages, d.Text = len(content.Pages), o.Extraction.OCRPages, content.Text()
	return d, nil
}

func parentOf(id domain.WorkflowID) domain.WorkflowID {
	if id == id.Root() {
		return ""
	}
	return id.Root()
}

var documents = listing[DocumentSummary]{
	from: "SELECT id, status, company, started_us, ended_us FROM workflows", column: "id",
	scan: func(rows *sql.Rows, d *DocumentSummary) error {
		err := rows.Scan(&d.ID, &d.Status, &d.Name, (*micros)(&d.StartedAt), (*micros)(&d.EndedAt))
		d.OnboardingID = parentOf(d.ID)
		return err
	},
	key: func(d DocumentSummary) string { return string(d.ID) },
}

// Documents lists documents, oldest first. An empty status lists all.
func (v *Views) Documents(ctx context.Context, status domain.Status, p Paging) (Page[DocumentSummary], error) {
	return documents.page(ctx, v, p, filter{"playbook", document.Name}, filter{"status", string(status)})
}
