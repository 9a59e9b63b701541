package api

import (
	"context"
	"maps"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/access"
)

type startRequest struct {
	request.Raw
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"The same key gives the same id, for good."`
	RecordOnly     bool   `query:"record_only" doc:"Take an existing client into the records, with no onboarding."`
	Untrusted      bool   `query:"untrusted" doc:"Anyone could have sent it, as through a public form: it has no priority, and a person decides."`
}

type started struct {
	ID domain.WorkflowID `json:"id"`
}

type startReply struct {
	Location string `header:"Location"`
	Body     started
}

func (s *server) applicationRoutes() {
	op := post[onboarding.Application](s, "/v1/onboardings", "start-onboarding", "Take an application", http.StatusAccepted)
	fields := huma.Schema{Type: huma.TypeObject, Description: "Fields with names such as company.name and users[0].email, or the JSON in application."}
	withFiles := fields
	withFiles.Properties = map[string]*huma.Schema{"application": {Type: huma.TypeString}, "documents": {Type: huma.TypeArray, Items: &binary}}
	op.RequestBody.Content["application/x-www-form-urlencoded"] = &huma.MediaType{Schema: &fields}
	op.RequestBody.Content["multipart/form-data"] = &huma.MediaType{Schema: &withFiles}
	route(s, op, s.startOnboarding)
}

func (s *server) startOnboarding(ctx context.Context, in *startRequest) (*startReply, error) {
	cmd := commands.StartOnboarding{RecordOnly: in.RecordOnly, Untrusted: in.Untrusted, IdempotencyKey: in.IdempotencyKey, By: access.Of(ctx).Name}
	var problems []onboarding.Problem
	if in.IsMultipart() {
		release, err := in.MakeRoom(ctx, s.room)
		if err != nil {
			return nil, err
		}
		defer release()
		f, err := in.ReadForm("application")
		if err != nil {
			return nil, err
		}
		cmd.Documents = f.Files
		cmd.Application, problems = formApplication(f.Fields)
	} else {
		body, err := in.Read(onboarding.MaxBytes)
		if err != nil {
			return nil, err
		}
		cmd.Application, problems = bodyApplication(body, in.Header("Content-Type"))
	}
	if len(problems) > 0 {
		return nil, problem.OfFields(http.StatusUnprocessableEntity, problems...)
	}
	id, err := s.Commands.StartOnboarding(ctx, cmd)
	return &startReply{Location: "/v1/onboardings/" + string(id), Body: started{ID: id}}, err
}

func bodyApplication(body []byte, contentType string) (onboarding.Application, []onboarding.Problem) {
	if !flat.IsEncoded(body) {
		return onboarding.Parse(body)
	}
	fields, fault := flat.Decode(body, contentType)
	if fault != nil {
		return onboarding.Application{}, []onboarding.Problem{*fault}
	}
	return formApplication(fields)
}

// formApplication takes the JSON in the field application, or else flat fields.
func formApplication(fields url.Values) (onboarding.Application, []onboarding.Problem) {
	if fields.Has("application") {
		for name := range fields {
			if known, _ := flat.Known(name); known {
				return onboarding.Application{}, []onboarding.Problem{{Field: "application", Message: "send this or fields such as company.name, but not both"}}
			}
		}
		return onboarding.Parse([]byte(fields.Get("application")))
	}
	maps.DeleteFunc(fields, func(name string, _ []string) bool { return name == "password" || name == "_charset_" })
	a, problems := flat.Application(fields)
	return a, append(problems, onboarding.Check(a)...)
}
