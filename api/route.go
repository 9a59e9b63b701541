package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
)

// command is a request to do something to what an id names.
type command struct {
	request.ByID
	request.Raw
}

type reasonBody struct {
	Reason string `json:"reason,omitempty"`
}

// reply is a response that has only a JSON body.
type reply[T any] struct{ Body T }

func answer[T any](body T, err error) (*reply[T], error) { return &reply[T]{Body: body}, err }

// route registers a handler, whose errors become problems.
func route[I, O any](s *server, op huma.Operation, handle func(context.Context, *I) (*O, error)) {
	// The body is described only afterwards, or the router would read it before the handler can.
	body := op.RequestBody
	op.RequestBody = nil
	huma.Register(s.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, problem.For(ctx, s.Log, err)
		}
		return out, nil
	})
	if body != nil {
		s.api.OpenAPI().Paths[op.Path].Post.RequestBody = body
	}
}

func get(path, id, summary string) huma.Operation {
	return huma.Operation{Method: http.MethodGet, Path: path, OperationID: id, Summary: summary}
}

// post describes a command whose body has the shape of B.
func post[B any](s *server, path, id, summary string, status int) huma.Operation {
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[B](), true, id)
	return huma.Operation{
		Method: http.MethodPost, Path: path, OperationID: id, Summary: summary, DefaultStatus: status,
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}},
	}
}

// encode leaves < and > as they are, so that a delta's bytes still match its checksum.
func encode(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
