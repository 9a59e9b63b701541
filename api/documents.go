package api

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/usher-onboarding/usher/api/internal/download"
	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

const maxBudgetUSD = 1000

type documentRequest struct {
	request.Uploaded
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255"`
	Budget         string `query:"budget_usd" doc:"What model calls may cost, in place of the configured budget."`
}

type listDocuments struct {
	request.Paged
	Status string `query:"status" enum:"running,needs_review,completed,failed"`
}

func (s *server) documentRoutes() {
	route(s, upload("/v1/documents", "start-document", "Have a PDF, a web page or an image read"), s.startDocument)
	route(s, get("/v1/documents", "list-documents", "List documents, oldest first"),
		func(ctx context.Context, in *listDocuments) (*reply[projections.Page[projections.DocumentSummary]], error) {
			return answer(s.Views.Documents(ctx, domain.Status(in.Status), in.Paging()))
		})
	route(s, get("/v1/documents/{id}", "get-document", "Read a document as it is now"), s.getDocument)
	route(s, get("/v1/documents/{id}/events", "list-document-events", "Read a document's history, with its tasks'"), s.listEvents)
	route(s, getFile("/v1/documents/{id}/file", "get-original", "Download the file as it was sent, which is audited"),
		func(ctx context.Context, in *request.ByID) (*fileReply, error) {
			file, content, err := s.Commands.Original(ctx, domain.WorkflowID(in.ID), access.Of(ctx).Name)
			return attachment(cmp.Or(file.Name, in.ID), download.AnyBytes, content), err
		})
}

func (s *server) getDocument(ctx context.Context, in *request.ByID) (*reply[projections.Document], error) {
	c, err := s.Commands.Case(ctx, domain.WorkflowID(in.ID))
	if caller := access.Of(ctx); err == nil && caller.May(access.Read) { // anyone else is shown only the status
		err = s.Commands.NoteContentsRead(ctx, c, caller.Name)
	}
	if err != nil {
		return nil, err
	}
	return answer(s.Views.Document(ctx, c))
}

func (s *server) startDocument(ctx context.Context, in *documentRequest) (*startReply, error) {
	cmd := commands.StartDocument{IdempotencyKey: in.IdempotencyKey, By: access.Of(ctx).Name}
	if in.Budget != "" {
		usd, err := strconv.ParseFloat(in.Budget, 64)
		if inRange := usd >= 0 && usd <= maxBudgetUSD; err != nil || !inRange {
			return nil, problem.New(http.StatusUnprocessableEntity, "budget_usd", "give a number of dollars from 0 to "+strconv.Itoa(maxBudgetUSD))
		}
		cmd.BudgetMicros = new(message.Micros(usd))
	}
	release, err := in.MakeRoom(ctx, s.room)
	if err != nil {
		return nil, err
	}
	defer release()
	files, err := in.Files()
	if err != nil {
		return nil, err
	}
	if len(files) > 1 {
		return nil, problem.New(http.StatusUnprocessableEntity, "file", "send one file in each request")
	}
	cmd.Upload = files[0]
	id, err := s.Commands.StartDocument(ctx, cmd)
	return &startReply{Location: "/v1/documents/" + string(id), Body: started{ID: id}}, err
}
