package commands

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/memory"

	jsonv2 "github.com/go-json-experiment/json"
)

// NoteClient adds an interaction to a client's history.
type NoteClient struct {
	// Workflow is any of the client's. The note is sealed under its key.
	Workflow domain.WorkflowID
	Kind     memory.Kind
	Note     memory.Note
	// Key, if set, makes a repeat add nothing.
	Key string
	By  string
}

// NoteClient masks the note, and reports whether it held payment data.
func (s *Service) NoteClient(ctx context.Context, cmd NoteClient) (payment bool, err error) {
	c, err := s.Case(ctx, cmd.Workflow)
	if err != nil {
		return false, err
	}
	noted := domain.ClientNoted{Kind: string(cmd.Kind)}
	if noted.Sealed.Delta, err = jsonv2.Marshal(cmd.Note, jsontext.AllowInvalidUTF8(true)); err == nil {
		noted.Sealed.Delta, payment, err = mask.JSON(noted.Sealed.Delta)
	}
	if err != nil {
		return false, fmt.Errorf("mask the note: %w", err)
	}
	if cmd.Key != "" {
		noted.Key = s.journal.MAC("note", cmd.Key).String()
	}
	return payment, s.tellClient(ctx, c.Workflow, cmd.By, noted, func(e domain.Event) bool {
		earlier, ok := e.(domain.ClientNoted)
		return ok && noted.Key != "" && earlier.Key == noted.Key
	})
}
