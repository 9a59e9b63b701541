package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/usher-onboarding/usher/api/internal/download"
	"github.com/usher-onboarding/usher/api/internal/problem"
)

var (
	binary = huma.Schema{Type: huma.TypeString, Format: "binary"}
	text   = huma.Schema{Type: huma.TypeString}
)

// upload describes a command whose body is a file.
func upload(path, id, summary string) huma.Operation {
	return huma.Operation{
		Method: http.MethodPost, Path: path, OperationID: id, Summary: summary, DefaultStatus: http.StatusAccepted,
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{
			download.AnyBytes:     {Schema: &binary},
			"multipart/form-data": {Schema: &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": &binary, "password": {Type: huma.TypeString}}}},
		}},
	}
}

// getRaw describes a reply that a handler gives as bytes, which the router would describe as base64.
func getRaw(path, id, summary, description, mediaType string, schema huma.Schema) huma.Operation {
	op := get(path, id, summary)
	op.Responses = map[string]*huma.Response{"200": {Description: description, Content: map[string]*huma.MediaType{mediaType: {Schema: &schema}}}}
	return op
}

func getFile(path, id, summary string) huma.Operation {
	return getRaw(path, id, summary, "The file", download.AnyBytes, binary)
}

type fileReply struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Policy      string `header:"Content-Security-Policy"`
	Body        []byte
}

// attachment keeps a browser from showing or running a file.
func attachment(name, mediaType string, content []byte) *fileReply {
	return &fileReply{Type: mediaType, Disposition: download.Disposition(name), Policy: "sandbox", Body: content}
}

// streamed answers with a file that is sent as it is written. It ends as any request that is held open does.
func (s *server) streamed(name, mediaType string, write func(context.Context, io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(c huma.Context) {
		_, w := humachi.Unwrap(c)
		ctx, release := s.hold(c.Context())
		defer release()
		if err := download.Send(w, s.Log, name, mediaType, func(out io.Writer) error { return write(ctx, out) }); err != nil {
			problem.For(ctx, s.Log, err).Write(w)
		}
	}}
}
