package api

import (
	"context"
	"net/http"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

func (s *server) viewRoutes() {
	s.auditRoutes()
	s.feedRoutes()
}

type listDeadLetters struct {
	Paged
	Status string `query:"status" enum:"open,superseded"`
}

func (s *server) troubleRoutes() {
	route(s, get("/v1/dead-letters", "list-dead-letters", "List the tasks whose attempts all failed"),
		func(ctx context.Context, in *listDeadLetters) (*reply[projections.Page[projections.DeadLetter]], error) {
			return answer(s.Views.DeadLetters(ctx, s.Commands, in.Status, in.paging()))
		})
	route(s, get("/v1/dead-letters/{id}", "get-dead-letter", "Read a dead letter, with its snapshot and its attempts"),
		func(ctx context.Context, in *ByID) (*reply[projections.DeadLetterDetail], error) {
			return answer(s.Views.DeadLetter(ctx, domain.TaskID(in.ID)))
		})
	route(s, post[reasonBody](s, "/v1/dead-letters/{id}/retry", "retry-dead-letter", "Send a dead letter again", http.StatusAccepted),
		func(ctx context.Context, in *command) (*reply[projections.Onboarding], error) {
			body, err := decode[reasonBody](&in.Raw)
			if err != nil {
				return nil, err
			}
			return describe(s.Commands.ResendDeadLetter(ctx, commands.ResendDeadLetter{Task: domain.TaskID(in.ID), By: callerOf(ctx).Name, Reason: body.Reason}))
		})
	route(s, get("/v1/parked", "list-parked", "List the streams that hold a record that cannot be read"),
		func(ctx context.Context, in *Paged) (*reply[projections.Page[projections.Parked]], error) {
			return answer(s.Views.Parked(ctx, in.paging()))
		})
}
