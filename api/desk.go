package api

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

type listDesk struct {
	request.Paged
	Show   string `query:"show" enum:"mine,unclaimed,waiting_for_client"`
	Reason string `query:"reason" maxLength:"64"`
}

type assignBody struct {
	To string `json:"to" doc:"One of the names at /v1/reviewers."`
}

type reviewer struct {
	Name string `json:"name"`
}

type decisionsBody struct {
	IDs      []domain.TaskID `json:"ids" doc:"Up to 200 reviews."`
	Decision domain.Decision `json:"decision" enum:"approve,reject,request_info,retry,complete,take_over"`
	Reason   string          `json:"reason"`
	Question string          `json:"question,omitempty"`
}

type cancellationsBody struct {
	IDs    []domain.WorkflowID `json:"ids" doc:"Up to 200 onboardings or documents."`
	Reason string              `json:"reason"`
}

type bulkResult struct {
	ID      string           `json:"id"`
	Outcome string           `json:"outcome" enum:"done,needs_second_approver,failed"`
	Problem *problem.Problem `json:"problem,omitempty" doc:"What the same command for this one alone would have been answered with."`
}

func (s *server) deskRoutes() {
	route(s, get("/v1/desk", "list-desk", "List the open reviews by priority and deadline, with counts"),
		func(ctx context.Context, in *listDesk) (*reply[projections.Desk], error) {
			return answer(s.Views.Desk(ctx, s.Commands, projections.DeskFilter{
				Viewer: access.Of(ctx).Name, Mine: in.Show == "mine", Unclaimed: in.Show == "unclaimed", Waiting: in.Show == "waiting_for_client", Reason: in.Reason,
			}, in.Paging()))
		})
	route(s, get("/v1/reviewers", "list-reviewers", "List the people to whom a review can be assigned"),
		func(ctx context.Context, _ *struct{}) (*reply[projections.Page[reviewer]], error) {
			names, err := s.SignIn.Reviewers(ctx)
			page := projections.Page[reviewer]{Items: []reviewer{}}
			for _, name := range names {
				page.Items = append(page.Items, reviewer{name})
			}
			return answer(page, err)
		})
	route(s, huma.Operation{Method: http.MethodPost, Path: "/v1/reviews/{id}/claim", OperationID: "claim-review", Summary: "Take a review that nobody else holds"},
		func(ctx context.Context, in *request.ByID) (*reply[projections.Review], error) {
			c, err := s.Commands.ClaimReview(ctx, commands.ClaimReview{Review: domain.TaskID(in.ID), By: access.Of(ctx).Name})
			review, _ := projections.ReviewOf(c, domain.TaskID(in.ID))
			return answer(review, err)
		})
	route(s, post[assignBody](s, "/v1/reviews/{id}/assign", "assign-review", "Give a review to a person, whoever holds it", http.StatusOK), s.assignReview)
	route(s, huma.Operation{Method: http.MethodPost, Path: "/v1/reviews/{id}/release", OperationID: "release-review", Summary: "Leave a review to whoever takes it"},
		func(ctx context.Context, in *request.ByID) (*reply[projections.Review], error) {
			return s.handOver(ctx, in.ID, "")
		})
	route(s, post[decisionsBody](s, "/v1/desk/decisions", "decide-reviews", "Give several reviews one decision", http.StatusOK), s.decideReviews)
	route(s, post[cancellationsBody](s, "/v1/desk/cancellations", "cancel-onboardings", "Cancel several onboardings", http.StatusOK), s.cancelOnboardings)
}

func (s *server) assignReview(ctx context.Context, in *command) (*reply[projections.Review], error) {
	body, err := request.Decode[assignBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	names, err := s.SignIn.Reviewers(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(body.To)) })
	if i < 0 {
		return nil, problem.New(http.StatusUnprocessableEntity, "to", "nobody of this name may decide reviews: /v1/reviewers lists those who may")
	}
	return s.handOver(ctx, in.ID, names[i])
}

func (s *server) handOver(ctx context.Context, id, to string) (*reply[projections.Review], error) {
	c, err := s.Commands.AssignReview(ctx, commands.AssignReview{Review: domain.TaskID(id), To: to, By: access.Of(ctx).Name})
	review, _ := projections.ReviewOf(c, domain.TaskID(id))
	return answer(review, err)
}

func (s *server) decideReviews(ctx context.Context, in *struct{ request.Raw }) (*reply[projections.Page[bulkResult]], error) {
	body, err := request.Decode[decisionsBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	results, err := s.Commands.DecideReviews(ctx, commands.DecideReviews{
		Reviews: body.IDs, Decision: body.Decision, By: access.Of(ctx).Name, Reason: body.Reason, Question: body.Question,
	})
	return answer(s.bulkResults(ctx, results), err)
}

func (s *server) cancelOnboardings(ctx context.Context, in *struct{ request.Raw }) (*reply[projections.Page[bulkResult]], error) {
	body, err := request.Decode[cancellationsBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	results, err := s.Commands.CancelWorkflows(ctx, commands.CancelWorkflows{Workflows: body.IDs, By: access.Of(ctx).Name, Reason: body.Reason})
	return answer(s.bulkResults(ctx, results), err)
}

func (s *server) bulkResults(ctx context.Context, results []commands.BulkResult) (page projections.Page[bulkResult]) {
	for _, r := range results {
		item := bulkResult{ID: r.ID, Outcome: "done"}
		if r.Err != nil {
			item.Outcome, item.Problem = "failed", problem.For(ctx, s.Log, r.Err)
		} else if _, stillOpen := projections.ReviewOf(r.Case, domain.TaskID(r.ID)); stillOpen {
			item.Outcome = "needs_second_approver"
		}
		page.Items = append(page.Items, item)
	}
	return page
}
