package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/download"
	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/eml"
	"github.com/usher-onboarding/usher/projections"
)

type mailRequest struct {
	request.Raw
	Trusted bool `query:"trusted" doc:"The caller vouches for the mail, so that it needs no review for being one."`
}

type placeBody struct {
	Onboarding  domain.WorkflowID `json:"onboarding_id,omitempty" doc:"The onboarding that it joins. Without this, it starts one."`
	Application json.RawMessage   `json:"application,omitempty" doc:"A JSON merge patch that completes the new onboarding's application."`
	Reason      string            `json:"reason"`
}

// Senders looks up the onboardings of a mail's sender in the views.
func Senders(views *projections.Views) commands.Senders {
	return func(ctx context.Context, email string) (ids []domain.WorkflowID, err error) {
		found, err := views.OnboardingsOfSender(ctx, email)
		for _, o := range found {
			ids = append(ids, o.ID)
		}
		return ids, err
	}
}

func (s *server) mailRoutes() {
	receive := upload("/v1/mail", "receive-mail", "Take a mail, as an .eml file")
	receive.RequestBody.Content["message/rfc822"] = &huma.MediaType{Schema: &binary}
	route(s, receive, s.receiveMail)
	route(s, get("/v1/inbox/{id}", "get-inbox-item", "Read a mail or a webhook's record that waits for a person"),
		func(ctx context.Context, in *request.ByID) (*reply[commands.Inboxed], error) {
			return answer(s.Commands.InboxItem(ctx, domain.WorkflowID(in.ID)))
		})
	route(s, getFile("/v1/inbox/{id}/file", "get-inbox-original", "Download it as it arrived, which is audited"),
		func(ctx context.Context, in *request.ByID) (*fileReply, error) {
			file, err := s.Commands.InboxOriginal(ctx, domain.WorkflowID(in.ID), access.Of(ctx).Name)
			return attachment(file.Name, download.AnyBytes, file.Content), err
		})
	route(s, post[placeBody](s, "/v1/inbox/{id}/place", "place-inbox-item", "Add it to an onboarding, or start one from it", http.StatusAccepted), s.placeItem)
}

func (s *server) receiveMail(ctx context.Context, in *mailRequest) (*reply[commands.Receipt], error) {
	release, err := in.MakeRoom(ctx, s.room)
	if err != nil {
		return nil, err
	}
	defer release()
	files, err := (&request.Uploaded{Raw: in.Raw}).Files()
	if err != nil {
		return nil, err
	}
	if len(files) > 1 {
		return nil, problem.New(http.StatusUnprocessableEntity, "file", "send one mail in each request")
	}
	raw := files[0].Content
	if !eml.Is(raw) {
		_, err := eml.Parse(raw)
		return nil, problem.New(http.StatusUnprocessableEntity, "body", err.Error())
	}
	receipt, err := s.Commands.ReceiveMail(ctx, commands.ReceiveMail{Raw: raw, Trusted: in.Trusted, Senders: Senders(s.Views), By: access.Of(ctx).Name})
	return answer(receipt.Receipt, err)
}

func (s *server) placeItem(ctx context.Context, in *command) (*reply[commands.Receipt], error) {
	body, err := request.Decode[placeBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	return answer(s.Commands.PlaceItem(ctx, commands.PlaceItem{
		Item: domain.WorkflowID(in.ID), Onboarding: body.Onboarding, Patch: body.Application, By: access.Of(ctx).Name, Reason: body.Reason,
	}))
}
