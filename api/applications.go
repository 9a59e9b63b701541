package api

import (
	"context"
	"net/http"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

type startRequest struct {
	Raw
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"The same key gives the same id, for good."`
	RecordOnly     bool   `query:"record_only" doc:"Take an existing client into the records, with no onboarding."`
}

func (s *server) applicationRoutes() {
	route(s, post[onboarding.Application](s, "/v1/onboardings", "start-onboarding", "Take an application", http.StatusAccepted), s.startOnboarding)
}

func (s *server) startOnboarding(ctx context.Context, in *startRequest) (*startReply, error) {
	cmd := commands.StartOnboarding{RecordOnly: in.RecordOnly, IdempotencyKey: in.IdempotencyKey, By: callerOf(ctx).Name}
	var body []byte
	if in.isMultipart() {
		release, err := s.makeRoom(ctx, &in.Raw)
		if err != nil {
			return nil, err
		}
		defer release()
		f, err := in.readForm("application")
		if err != nil {
			return nil, err
		}
		body, cmd.Documents = []byte(f.field("application")), f.files
	} else {
		var err error
		if body, err = in.read(onboarding.MaxBytes); err != nil {
			return nil, err
		}
	}
	var problems []onboarding.Problem
	if cmd.Application, problems = onboarding.Parse(body); len(problems) > 0 {
		return nil, fieldProblems(http.StatusUnprocessableEntity, problems...)
	}
	id, err := s.Commands.StartOnboarding(ctx, cmd)
	return &startReply{Location: "/v1/onboardings/" + string(id), Body: started{ID: id}}, err
}
