package api

import (
	"context"
	"net/http"

	"github.com/usher-onboarding/usher/api/internal/download"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

type listOnboardings struct {
	request.Paged
	Status string `query:"status" enum:"running,needs_review,waiting_for_client,completed,rejected,cancelled"`
}

type listEvents struct {
	request.ByID
	request.Paged
}

type registryReplyRequest struct {
	request.ByID
	File string `path:"file" maxLength:"128" doc:"The file that a finding's evidence names."`
}

func (s *server) onboardingRoutes() {
	route(s, post[reasonBody](s, "/v1/onboardings/{id}/cancel", "cancel-onboarding", "Stop an onboarding and undo its effects", http.StatusAccepted), s.cancelOnboarding)
	route(s, get("/v1/onboardings", "list-onboardings", "List onboardings, oldest first"),
		func(ctx context.Context, in *listOnboardings) (*reply[projections.Page[projections.OnboardingSummary]], error) {
			return answer(s.Views.Onboardings(ctx, domain.Status(in.Status), in.Paging()))
		})
	route(s, get("/v1/onboardings/{id}", "get-onboarding", "Read an onboarding as it is now"), s.getOnboarding)
	route(s, get("/v1/onboardings/{id}/events", "list-onboarding-events", "Read an onboarding's history, with its tasks'"), s.listEvents)
	route(s, getRaw("/v1/onboardings/{id}/registry-replies/{file}", "get-registry-reply", "Download a reply that a finding relied on, which is audited", "The reply's body", download.AnyBytes, binary),
		func(ctx context.Context, in *registryReplyRequest) (*fileReply, error) {
			content, err := s.Commands.RegistryReply(ctx, domain.WorkflowID(in.ID), in.File, access.Of(ctx).Name)
			return attachment("reply.json", download.AnyBytes, content), err
		})
}

func describe(c domain.Case, err error) (*reply[projections.Onboarding], error) {
	if err != nil {
		return nil, err
	}
	return answer(projections.Describe(c), nil)
}

func (s *server) getOnboarding(ctx context.Context, in *request.ByID) (*reply[projections.Onboarding], error) {
	c, err := s.Commands.Case(ctx, domain.WorkflowID(in.ID))
	if err == nil && c.Workflow.Start.Client == "" {
		err = domain.ErrNotFound
	}
	o, err := describe(c, err)
	if err != nil || c.Workflow.Ended != domain.Completed {
		return o, err
	}
	latest, err := s.Commands.Latest(ctx, c.Workflow.ID)
	if latest.Workflow.StartedAt.After(c.Workflow.StartedAt) {
		o.Body.Latest = latest.Workflow.ID
	}
	return o, err
}

// listEvents takes any workflow's id. A document's history shows what was read from it, so that is audited.
func (s *server) listEvents(ctx context.Context, in *listEvents) (*reply[projections.Page[projections.Event]], error) {
	page, c, err := s.Views.History(ctx, domain.WorkflowID(in.ID), in.Paging())
	if err == nil {
		err = s.Commands.NoteContentsRead(ctx, c, access.Of(ctx).Name)
	}
	return answer(page, err)
}

func (s *server) cancelOnboarding(ctx context.Context, in *command) (*reply[projections.Onboarding], error) {
	body, err := request.Decode[reasonBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	return describe(s.Commands.CancelWorkflow(ctx, commands.CancelWorkflow{Workflow: domain.WorkflowID(in.ID), By: access.Of(ctx).Name, Reason: body.Reason}))
}
