package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/domain"
)

type registryReplyRequest struct {
	ByID
	File string `path:"file" maxLength:"128" doc:"The file that a finding's evidence names."`
}

func (s *server) registryReplyRoutes() {
	op := get("/v1/onboardings/{id}/registry-replies/{file}", "get-registry-reply", "Download a reply that a finding relied on, which is audited")
	op.Responses = map[string]*huma.Response{"200": rawResponse("The reply's body", anyBytes, binary)}
	route(s, op, func(ctx context.Context, in *registryReplyRequest) (*fileReply, error) {
		content, err := s.Commands.RegistryReply(ctx, domain.WorkflowID(in.ID), in.File, callerOf(ctx).Name)
		return download("reply.json", anyBytes, content), err
	})
}
