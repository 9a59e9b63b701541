package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/domain/strictjson"
)

// Leased holds an agent's proof that it holds a task.
type Leased struct {
	ByID
	Task    string `header:"Usher-Task" required:"true" doc:"The assignment's task_id."`
	Attempt int    `header:"Usher-Attempt" required:"true" doc:"Its lease.attempt."`
	Token   string `header:"Usher-Lease" required:"true" doc:"Its lease.token."`
}

type taskFileRequest struct {
	Leased
	File string `path:"file"`
}

type leasedCommand struct {
	Leased
	Raw
}

type taskFile struct {
	ID string `json:"id"`
}

const anyBytes = "application/octet-stream"

var binary = huma.Schema{Type: huma.TypeString, Format: "binary"}

func (s *server) leasedRoutes() {
	read := get("/v1/agents/{id}/files/{file}", "get-task-file", "Read a file that a held task's snapshot names")
	read.Responses = map[string]*huma.Response{"200": rawResponse("The file", anyBytes, binary)}
	route(s, read, s.getTaskFile)
	route(s, huma.Operation{
		Method: http.MethodPost, Path: "/v1/agents/{id}/files", OperationID: "store-task-file", Summary: "Store a file for a held task",
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{anyBytes: {Schema: &binary}}},
	}, s.storeTaskFile)
	route(s, post[memory.Question](s, "/v1/agents/{id}/memory", "recall", "Ask long-term memory about a held task's client", http.StatusOK), s.recall)
}

func (s *server) holder(ctx context.Context, in Leased) (message.Holder, error) {
	_, err := s.ownAgent(ctx, in.ByID)
	return message.Holder{TaskID: in.Task, Agent: in.ID, Attempt: in.Attempt, Token: in.Token}, err
}

func (s *server) getTaskFile(ctx context.Context, in *taskFileRequest) (*fileReply, error) {
	holder, err := s.holder(ctx, in.Leased)
	if err != nil {
		return nil, err
	}
	content, err := s.Commands.TaskFile(ctx, holder, in.File)
	return download(in.File, anyBytes, content), err
}

func (s *server) storeTaskFile(ctx context.Context, in *leasedCommand) (*reply[taskFile], error) {
	holder, err := s.holder(ctx, in.Leased)
	if err != nil {
		return nil, err
	}
	content, err := in.read(document.MaxBytes)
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
	body, err := in.read(message.MaxBytes)
	if err != nil {
		return nil, err
	}
	question, fault := strictjson.Decode[memory.Question](body, onboarding.MaxDepth+1)
	if fault != nil {
		return nil, problem(http.StatusUnprocessableEntity, fault.Field, fault.Message)
	}
	return answer(s.Commands.Recall(ctx, holder, question))
}
