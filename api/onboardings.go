package api

import (
	"context"
	"net/http"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

type startRequest struct {
	Raw
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"The same key gives the same id, for good."`
}

type startedOnboarding struct {
	ID domain.WorkflowID `json:"id"`
}

type startReply struct {
	Location string `header:"Location"`
	Body     startedOnboarding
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
	route(s, post[onboarding.Application](s, "/v1/onboardings", "start-onboarding", "Take an application", http.StatusAccepted), s.startOnboarding)
	route(s, post[reasonBody](s, "/v1/onboardings/{id}/cancel", "cancel-onboarding", "Stop an onboarding and undo its effects", http.StatusAccepted), s.cancelOnboarding)
	route(s, get("/v1/onboardings", "list-onboardings", "List onboardings, oldest first"),
		func(ctx context.Context, in *listOnboardings) (*reply[projections.Page[projections.OnboardingSummary]], error) {
			return answer(s.Views.Onboardings(ctx, domain.Status(in.Status), in.paging()))
		})
	route(s, get("/v1/onboardings/{id}", "get-onboarding", "Read an onboarding as it is now"),
		func(ctx context.Context, in *ByID) (*reply[projections.Onboarding], error) {
			return describe(s.Commands.Case(ctx, domain.WorkflowID(in.ID)))
		})
	route(s, get("/v1/onboardings/{id}/events", "list-onboarding-events", "Read an onboarding's history, with its tasks'"),
		func(ctx context.Context, in *listEvents) (*reply[projections.Page[projections.Event]], error) {
			return answer(s.Views.History(ctx, domain.WorkflowID(in.ID), in.paging()))
		})
}

func describe(c domain.Case, err error) (*reply[projections.Onboarding], error) {
	if err != nil {
		return nil, err
	}
	return answer(projections.Describe(c), nil)
}

func (s *server) startOnboarding(ctx context.Context, in *startRequest) (*startReply, error) {
	body, err := in.read(onboarding.MaxBytes)
	if err != nil {
		return nil, err
	}
	application, problems := onboarding.Parse(body)
	if len(problems) > 0 {
		return nil, fieldProblems(http.StatusUnprocessableEntity, problems...)
	}
	id, err := s.Commands.StartOnboarding(ctx, commands.StartOnboarding{Application: application, IdempotencyKey: in.IdempotencyKey, By: callerOf(ctx).Name})
	return &startReply{Location: "/v1/onboardings/" + string(id), Body: startedOnboarding{ID: id}}, err
}

func (s *server) cancelOnboarding(ctx context.Context, in *command) (*reply[projections.Onboarding], error) {
	body, err := decode[reasonBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	return describe(s.Commands.CancelWorkflow(ctx, commands.CancelWorkflow{Workflow: domain.WorkflowID(in.ID), By: callerOf(ctx).Name, Reason: body.Reason}))
}
