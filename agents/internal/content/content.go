// Package content holds what the extractors share, and passes a document's text from them to the agents that follow.
package content

import (
	"context"
	"errors"
	"fmt"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// Original returns the file that an extractor is to read.
func Original(ctx context.Context, task agents.Task) (document.File, []byte, error) {
	state, err := agents.Read[document.State](task)
	if err != nil {
		return document.File{}, nil, err
	}
	if state.File == nil {
		return document.File{}, nil, agents.Permanent("bad_snapshot", errors.New("the snapshot names no file"))
	}
	data, err := task.Files.Get(ctx, state.File.ID)
	if err != nil {
		return document.File{}, nil, agents.Fail("file_unavailable", err)
	}
	return *state.File, data, nil
}

// Label tidies a piece of a file's metadata, such as its title, into one line of bounded length.
func Label(text string) string {
	const maxBytes = 1000
	return plaintext.Tidy(strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), maxBytes)], ""), "\x00", ""))
}

// Store masks what an extractor read, stores it, and returns the extractor's result.
func Store(ctx context.Context, task agents.Task, read document.Content) (agents.Result, error) {
	extraction := document.Extraction{Pages: len(read.Pages)}
	texts := []*string{&read.Title, &read.DeclaredLanguage, &read.InvoiceXML}
	for i := range read.Pages {
		page := &read.Pages[i]
		texts = append(texts, &page.Text, &page.Layout, &page.Unread)
		if page.OCR != nil {
			extraction.OCRPages++
		}
	}
	payment := false
	for _, text := range texts {
		masked, found := mask.Text(strings.ToValidUTF8(*text, "\uFFFD"))
		*text, payment = masked, payment || found
	}
	raw, err := jsonv2.Marshal(read)
	if err != nil {
		return agents.Result{}, fmt.Errorf("encode the text: %w", err)
	}
	if extraction.ContentID, err = task.Files.Put(ctx, raw); err != nil {
		return agents.Result{}, agents.Fail("file_unavailable", err)
	}
	result, err := agents.Done(document.State{Extraction: &extraction})
	if payment {
		result.Flags = []string{domain.ReasonPaymentData}
	}
	return result, err
}

// Load returns a task's snapshot, and the content that it names.
func Load(ctx context.Context, task agents.Task) (document.State, document.Content, error) {
	var read document.Content
	state, err := agents.Read[document.State](task)
	if err != nil {
		return state, read, err
	}
	if state.Extraction == nil || state.Extraction.ContentID == "" {
		return state, read, agents.Permanent("bad_snapshot", errors.New("the snapshot names no extracted text"))
	}
	raw, err := task.Files.Get(ctx, state.Extraction.ContentID)
	if err != nil {
		return state, read, agents.Fail("file_unavailable", err)
	}
	if err := jsonv2.Unmarshal(raw, &read); err != nil {
		return state, read, agents.Permanent("bad_snapshot", fmt.Errorf("decode the extracted text: %w", err))
	}
	return state, read, nil
}
