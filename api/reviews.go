package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

type listReviews struct {
	request.Paged
	Onboarding string `query:"onboarding" maxLength:"64"`
}

type decisionBody struct {
	Decision domain.Decision                        `json:"decision" enum:"approve,reject,request_info,retry,complete,take_over"`
	Reason   string                                 `json:"reason"`
	Question string                                 `json:"question,omitempty" doc:"What request_info asks the client. Without it the reason is sent, except on a sanctions hit."`
	Fields   map[document.FieldName]json.RawMessage `json:"fields,omitempty" doc:"Corrections to a document's fields, with approve. Null removes one."`
	LinkTo   domain.ClientID                        `json:"link_to,omitempty" doc:"The possible duplicate that is the same client. Without it, they are kept apart."`
}

func (s *server) reviewRoutes() {
	route(s, get("/v1/reviews", "list-reviews", "List the manager's queue"), s.listReviews)
	route(s, post[decisionBody](s, "/v1/reviews/{id}/decision", "decide-review", "Decide a review, or complete a manual step", http.StatusOK), s.decideReview)
	route(s, getRaw("/v1/reviews/{id}/draft", "get-draft", "Download a manual step's draft", "The file", "*/*", binary), s.getDraft)
}

func (s *server) listReviews(ctx context.Context, in *listReviews) (*reply[projections.Page[projections.Review]], error) {
	if in.Onboarding == "" {
		return answer(s.Views.Reviews(ctx, s.Commands, in.Paging()))
	}
	c, err := s.Commands.Case(ctx, domain.WorkflowID(in.Onboarding))
	if errors.Is(err, domain.ErrNotFound) {
		err = nil // a filter that matches nothing
	}
	if err != nil {
		return nil, err
	}
	return answer(s.Views.CaseReviews(ctx, c, in.Paging()))
}

func (s *server) decideReview(ctx context.Context, in *command) (*reply[projections.Onboarding], error) {
	body, err := request.Decode[decisionBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	fields := map[document.FieldName]document.Value{}
	for name, raw := range body.Fields {
		var value document.Value
		if err := value.UnmarshalJSON(raw); err != nil {
			return nil, problem.New(http.StatusUnprocessableEntity, "fields", err.Error())
		}
		fields[name] = value
	}
	return describe(s.Commands.DecideReview(ctx, commands.DecideReview{
		Fields: fields, LinkTo: body.LinkTo,
		Review: domain.TaskID(in.ID), Decision: body.Decision, By: access.Of(ctx).Name, Reason: body.Reason, Question: body.Question,
	}))
}

func (s *server) getDraft(ctx context.Context, in *request.ByID) (*fileReply, error) {
	review := domain.TaskID(in.ID)
	if err := s.Commands.NoteDraftRead(ctx, review, access.Of(ctx).Name); err != nil {
		return nil, err
	}
	c, err := s.Commands.Case(ctx, review.Workflow())
	if err != nil {
		return nil, err
	}
	file, content, err := s.Views.Draft(ctx, c, review)
	return attachment(file.Name, file.MediaType, content), err
}
