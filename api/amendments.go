package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/domain/strictjson"
	"github.com/usher-onboarding/usher/internal/access"
)

type correctionRequest struct {
	request.ByID
	request.Raw
	Reason string `query:"reason" maxLength:"2000" doc:"In place of reason in the body."`
}

// correctionBody describes the body. The patch's members may also stand beside reason.
type correctionBody struct {
	Reason string          `json:"reason"`
	Patch  json.RawMessage `json:"patch" doc:"A JSON merge patch of the application."`
}

type attachRequest struct {
	request.ByID
	request.Uploaded
}

type kickoffBody struct {
	Cancel    bool      `json:"cancel,omitempty"`
	At        time.Time `json:"at,omitzero" required:"false" doc:"The time wanted. Without it, the first other free slot."`
	NotBefore time.Time `json:"not_before,omitzero" required:"false"`
	Reason    string    `json:"reason,omitempty"`
}

type amended struct {
	ID        domain.WorkflowID   `json:"id" doc:"The onboarding, or after its end the follow-up that carries the change."`
	Documents []domain.WorkflowID `json:"document_ids,omitempty"`
}

func amendedReply(a commands.Amended, err error) (*reply[amended], error) {
	return answer(amended{ID: a.Workflow, Documents: a.Documents}, err)
}

func (s *server) amendmentRoutes() {
	route(s, post[correctionBody](s, "/v1/onboardings/{id}/corrections", "correct-onboarding", "Change an application's fields", http.StatusAccepted), s.correct)
	route(s, upload("/v1/onboardings/{id}/documents", "attach-documents", "Add files, and verify again"), s.attach)
	route(s, post[kickoffBody](s, "/v1/onboardings/{id}/kickoff", "request-kickoff", "Move or cancel the kickoff call", http.StatusAccepted), s.requestKickoff)
}

func (s *server) correct(ctx context.Context, in *correctionRequest) (*reply[amended], error) {
	body, err := in.Read(onboarding.MaxBytes)
	if err != nil {
		return nil, err
	}
	members, fault := strictjson.Decode[map[string]json.RawMessage](body, onboarding.MaxDepth+1)
	if fault != nil {
		return nil, problem.New(http.StatusUnprocessableEntity, fault.Field, fault.Message)
	}
	cmd := commands.CorrectOnboarding{Onboarding: domain.WorkflowID(in.ID), By: access.Of(ctx).Name}
	if reason, given := members["reason"]; given && json.Unmarshal(reason, &cmd.Reason) != nil {
		return nil, problem.New(http.StatusUnprocessableEntity, "reason", "must be text")
	}
	delete(members, "reason")
	cmd.Reason, cmd.Patch = cmp.Or(cmd.Reason, in.Reason), must(json.Marshal(members))
	for _, wrapper := range []string{"patch", "application"} {
		if patch, wrapped := members[wrapper]; wrapped && len(members) == 1 {
			cmd.Patch = patch
		}
	}
	return amendedReply(s.Commands.CorrectOnboarding(ctx, cmd))
}

func (s *server) attach(ctx context.Context, in *attachRequest) (*reply[amended], error) {
	release, err := in.MakeRoom(ctx, s.room)
	if err != nil {
		return nil, err
	}
	defer release()
	files, err := in.Files()
	if err != nil {
		return nil, err
	}
	return amendedReply(s.Commands.AddToOnboarding(ctx, commands.AddToOnboarding{Onboarding: domain.WorkflowID(in.ID), Documents: files, By: access.Of(ctx).Name}))
}

func (s *server) requestKickoff(ctx context.Context, in *command) (*reply[amended], error) {
	body, err := request.Decode[kickoffBody](&in.Raw)
	switch {
	case err != nil:
		return nil, err
	case !body.At.IsZero() && (body.Cancel || !body.NotBefore.IsZero() || body.At.Before(time.Now())):
		return nil, problem.New(http.StatusUnprocessableEntity, "at", "give a time in the future, without cancel or not_before")
	}
	return amendedReply(s.Commands.RequestKickoff(ctx, commands.RequestKickoff{
		Onboarding: domain.WorkflowID(in.ID), By: access.Of(ctx).Name, Reason: body.Reason,
		Request: onboarding.KickoffRequest{Cancel: body.Cancel, At: body.At, NotBefore: body.NotBefore},
	}))
}
