package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/download"
	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/domain/strictjson"
)

type taskFileRequest struct {
	request.Leased
	File string `path:"file"`
}

type leasedCommand struct {
	request.Leased
	request.Raw
}

type taskFile struct {
	ID string `json:"id"`
}

func (s *server) leasedRoutes() {
	route(s, getFile("/v1/agents/{id}/files/{file}", "get-task-file", "Read a file that a held task's snapshot names"), s.getTaskFile)
	route(s, huma.Operation{
		Method: http.MethodPost, Path: "/v1/agents/{id}/files", OperationID: "store-task-file", Summary: "Store a file for a held task",
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{download.AnyBytes: {Schema: &binary}}},
	}, s.storeTaskFile)
	route(s, post[memory.Question](s, "/v1/agents/{id}/memory", "recall", "Ask long-term memory about a held task's client", http.StatusOK), s.recall)
}

func (s *server) holder(ctx context.Context, in request.Leased) (message.Holder, error) {
	_, err := s.ownAgent(ctx, in.ByID)
	return message.Holder{TaskID: in.Task, Agent: in.ID, Attempt: in.Attempt, Token: in.Token}, err
}

func (s *server) getTaskFile(ctx context.Context, in *taskFileRequest) (*fileReply, error) {
	holder, err := s.holder(ctx, in.Leased)
	if err != nil {
		return nil, err
	}
	content, err := s.Commands.TaskFile(ctx, holder, in.File)
	return attachment(in.File, download.AnyBytes, content), err
}

func (s *server) storeTaskFile(ctx context.Context, in *leasedCommand) (*reply[taskFile], error) {
	holder, err := s.holder(ctx, in.Leased)
	if err != nil {
		return nil, err
	}
	content, err := in.Read(document.MaxBytes)
	if err != nil {
		return nil, err
	}
	id, err := s.Commands.StoreTaskFile(ctx, holder, content)
	return answer(taskFile{ID: id}, err)
}

func (s *server) recall(ctx context.Context, in *leasedCommand) (*reply[memory.Answer], error) {
	holder, err := s.holder(ctx, in.Leased)
	if err != nil {
		return nil, err
	}
	body, err := in.Read(message.MaxBytes)
	if err != nil {
		return nil, err
	}
	question, fault := strictjson.Decode[memory.Question](body, onboarding.MaxDepth+1)
	if fault != nil {
		return nil, problem.New(http.StatusUnprocessableEntity, fault.Field, fault.Message)
	}
	return answer(s.Commands.Recall(ctx, holder, question))
}
