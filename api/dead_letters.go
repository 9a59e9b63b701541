package api

import (
	"context"
	"net/http"

	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

type listDeadLetters struct {
	request.Paged
	Status string `query:"status" enum:"open,superseded"`
}

func (s *server) deadLetterRoutes() {
	route(s, get("/v1/dead-letters", "list-dead-letters", "List the tasks whose attempts all failed"),
		func(ctx context.Context, in *listDeadLetters) (*reply[projections.Page[projections.DeadLetter]], error) {
			return answer(s.Views.DeadLetters(ctx, s.Commands, in.Status, in.Paging()))
		})
	route(s, get("/v1/dead-letters/{id}", "get-dead-letter", "Read a dead letter, with its snapshot and its attempts"),
		func(ctx context.Context, in *request.ByID) (*reply[projections.DeadLetterDetail], error) {
			return answer(s.Views.DeadLetter(ctx, domain.TaskID(in.ID)))
		})
	route(s, post[reasonBody](s, "/v1/dead-letters/{id}/retry", "retry-dead-letter", "Send a dead letter again", http.StatusAccepted),
		func(ctx context.Context, in *command) (*reply[projections.Onboarding], error) {
			body, err := request.Decode[reasonBody](&in.Raw)
			if err != nil {
				return nil, err
			}
			return describe(s.Commands.ResendDeadLetter(ctx, commands.ResendDeadLetter{Task: domain.TaskID(in.ID), By: access.Of(ctx).Name, Reason: body.Reason}))
		})
	route(s, get("/v1/parked", "list-parked", "List the streams that hold a record that cannot be read"),
		func(ctx context.Context, in *request.Paged) (*reply[projections.Page[projections.Parked]], error) {
			return answer(s.Views.Parked(ctx, in.Paging()))
		})
}
