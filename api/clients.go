package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

type listInteractions struct {
	request.ByID
	request.Paged
	Kind memory.Kind `query:"kind" enum:"application,mail_in,mail_out,document,note,bounce,calendar_answer"`
}

type searchClient struct {
	request.ByID
	request.Paged
	Query string `query:"q" required:"true" maxLength:"1000" doc:"A question, or some words."`
}

type noteRequest struct {
	request.ByID
	request.Raw
	Key string `header:"Idempotency-Key" maxLength:"255" doc:"A note whose key the client has had before adds nothing."`
}

type noteBody struct {
	Text    string `json:"text"`
	Subject string `json:"subject,omitempty"`
}

type noteAdded struct {
	ClientID    domain.ClientID `json:"client_id"`
	PaymentData bool            `json:"payment_data" doc:"The note held payment data, which was masked."`
}

func (s *server) clientRoutes() {
	route(s, get("/v1/clients", "list-clients", "List clients, oldest first"),
		func(ctx context.Context, in *request.Paged) (*reply[projections.Page[projections.ClientSummary]], error) {
			return answer(s.Views.Clients(ctx, in.Paging()))
		})
	route(s, get("/v1/clients/{id}", "get-client", "Read a client's master record"),
		func(ctx context.Context, in *request.ByID) (*reply[projections.Client], error) {
			return answer(s.Views.Client(ctx, domain.ClientID(in.ID)))
		})
	route(s, get("/v1/clients/{id}/interactions", "list-interactions", "List a client's history, oldest first"),
		func(ctx context.Context, in *listInteractions) (*reply[projections.Page[projections.Interaction]], error) {
			return answer(s.Views.Interactions(ctx, domain.ClientID(in.ID), in.Kind, in.Paging()))
		})
	route(s, get("/v1/clients/{id}/search", "search-client", "Search a client's history, best first"),
		func(ctx context.Context, in *searchClient) (*reply[projections.Page[projections.Interaction]], error) {
			return answer(s.Views.Search(ctx, domain.ClientID(in.ID), in.Query, in.Paging()))
		})
	route(s, post[noteBody](s, "/v1/clients/{id}/notes", "add-note", "Add a note to a client's history", http.StatusCreated), s.addNote)
}

func (s *server) addNote(ctx context.Context, in *noteRequest) (*reply[noteAdded], error) {
	body, err := request.Decode[noteBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(body.Text) == "" {
		return nil, problem.New(http.StatusUnprocessableEntity, "text", "a note needs some text")
	}
	added, by := noteAdded{ClientID: domain.ClientID(in.ID)}, access.Of(ctx).Name
	first, err := s.Views.FirstWorkflow(ctx, added.ClientID)
	if err != nil {
		return nil, err
	}
	added.PaymentData, err = s.Commands.NoteClient(ctx, commands.NoteClient{
		Workflow: first, Kind: memory.StaffNote, Note: memory.Note{From: by, Subject: body.Subject, Text: body.Text}, Key: in.Key, By: by,
	})
	return answer(added, err)
}
