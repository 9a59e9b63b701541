package api

import (
	"context"
	"net/http"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

type started struct {
	ID domain.WorkflowID `json:"id"`
}

type startReply struct {
	Location string `header:"Location"`
	Body     started
}

type reasonBody struct {
	Reason string `json:"reason,omitempty"`
}

type listOnboardings struct {
	Paged
	Status string `query:"status" enum:"running,needs_review,waiting_for_client,completed,rejected,cancelled"`
}

type listEvents struct {
	ByID
	Paged
}

func (s *server) onboardingRoutes() {
	route(s, post[reasonBody](s, "/v1/onboardings/{id}/cancel", "cancel-onboarding", "Stop an onboarding and undo its effects", http.StatusAccepted), s.cancelOnboarding)
	route(s, get("/v1/onboardings", "list-onboardings", "List onboardings, oldest first"),
		func(ctx context.Context, in *listOnboardings) (*reply[projections.Page[projections.OnboardingSummary]], error) {
			return answer(s.Views.Onboardings(ctx, domain.Status(in.Status), in.paging()))
		})
	route(s, get("/v1/onboardings/{id}", "get-onboarding", "Read an onboarding as it is now"), s.getOnboarding)
	route(s, get("/v1/onboardings/{id}/events", "list-onboarding-events", "Read an onboarding's history, with its tasks'"), s.listEvents)
	s.registryReplyRoutes()
}

func describe(c domain.Case, err error) (*reply[projections.Onboarding], error) {
	if err != nil {
		return nil, err
	}
	return answer(projections.Describe(c), nil)
}

func (s *server) getOnboarding(ctx context.Context, in *ByID) (*reply[projections.Onboarding], error) {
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

func (s *server) listEvents(ctx context.Context, in *listEvents) (*reply[projections.Page[projections.Event]], error) {
	return answer(s.Views.History(ctx, domain.WorkflowID(in.ID), in.paging()))
}

func (s *server) cancelOnboarding(ctx context.Context, in *command) (*reply[projections.Onboarding], error) {
	body, err := decode[reasonBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	return describe(s.Commands.CancelWorkflow(ctx, commands.CancelWorkflow{Workflow: domain.WorkflowID(in.ID), By: callerOf(ctx).Name, Reason: body.Reason}))
}
